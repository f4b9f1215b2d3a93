package kube

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// createJob makes the Secret first, so that the pod never waits for it, and then gives it to the
// Job, so that Kubernetes removes both if the daemon never does.
func (c *Client) createJob(ctx context.Context, namespace string, job *batchv1.Job, secret *corev1.Secret) error {
	if err := c.core.Post().Namespace(namespace).Resource("secrets").Body(secret).Do(ctx).Error(); err != nil {
		return err
	}
	if err := c.batch.Post().Namespace(namespace).Resource("jobs").Body(job).Do(ctx).Into(job); err != nil {
		return err
	}
	owner := fmt.Appendf(nil, `{"metadata": {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": %q, "uid": %q}]}}`, job.Name, job.UID)
	// The pod may be applying by now, and must not be failed for the sake of tidiness.
	_ = c.core.Patch(types.MergePatchType).Namespace(namespace).Resource("secrets").Name(secret.Name).Body(owner).Do(ctx).Error()
	return nil
}

// deleteJob removes a Job, its pod and its Secret.
func (c *Client) deleteJob(ctx context.Context, namespace, name string) error {
	return c.remove(ctx, namespace, func(r *rest.Request) *rest.Request { return r.Name(name) })
}

// deleteJobs does the same for all that have the labels.
func (c *Client) deleteJobs(ctx context.Context, namespace, selector string) error {
	return c.remove(ctx, namespace, func(r *rest.Request) *rest.Request { return r.Param("labelSelector", selector) })
}

func (c *Client) remove(ctx context.Context, namespace string, which func(*rest.Request) *rest.Request) error {
	// By default, a Job leaves its pods behind.
	options := &metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return errors.Join(
		unlessGone(which(c.batch.Delete().Namespace(namespace).Resource("jobs")).Body(options).Do(ctx).Error()),
		unlessGone(which(c.core.Delete().Namespace(namespace).Resource("secrets")).Do(ctx).Error()),
	)
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
