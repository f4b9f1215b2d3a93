// Package kube is all that driftless asks of Kubernetes: it writes outputs to Secrets, and runs
// plans and applies as Jobs.
package kube

import (
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// What marks the objects that driftless makes.
const (
	managedByLabel  = "app.kubernetes.io/managed-by"
	managedBy       = "driftless"
	stackAnnotation = "driftless/stack"
)

// Client reaches one cluster. It knows two API groups only: the full clientset would add tens of
// megabytes to the program, and time to the start of every command.
type Client struct{ core, batch *rest.RESTClient }

// Connect uses the kubeconfig at the path or, if that is empty, what kubectl would use: $KUBECONFIG,
// ~/.kube/config or the pod's service account. It sends no request.
func Connect(kubeconfig string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no Kubernetes cluster is known; run the daemon in a pod, or set KUBECONFIG for it")
	}
	if err != nil {
		return nil, fmt.Errorf("read the Kubernetes configuration: %w", err)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), batchv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.Timeout = managedBy, 30*time.Second
	// The default of five requests a second would delay runs; the server has its own fair queues.
	config.QPS = -1
	group := func(path string, version schema.GroupVersion) (*rest.RESTClient, error) {
		config.APIPath, config.GroupVersion = path, &version
		return rest.RESTClientFor(config)
	}
	var c Client
	if c.core, err = group("/api", corev1.SchemeGroupVersion); err != nil {
		return nil, err
	}
	if c.batch, err = group("/apis", batchv1.SchemeGroupVersion); err != nil {
		return nil, err
	}
	return &c, nil
}
