package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// sighting is what the cluster says of one Job. The zero value is a Job that is not there.
type sighting struct {
	// alive is set while the Job or a pod of its may yet run.
	alive bool
	// exited is set if the kubelet saw the runner end, which is the only proof that it has.
	exited bool
	// detail says why the pod has not started, or how it ended.
	detail string
}

// surveyor lists a namespace's Jobs and pods once for all the runs that ask.
type surveyor struct {
	mu        sync.Mutex
	namespace string
	taken     time.Time
	jobs      map[string]sighting
	err       error
}

// sight returns what was true of a Job at some time after since.
func (s *surveyor) sight(client *Client, namespace, name string, since time.Time) (sighting, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.namespace != namespace || !s.taken.After(since) {
		s.namespace, s.taken = namespace, time.Now()
		s.jobs, s.err = client.survey(context.Background(), namespace)
	}
	return s.jobs[name], s.err
}

func (c *Client) survey(ctx context.Context, namespace string) (map[string]sighting, error) {
	const ours = managedByLabel + "=" + managedBy
	var jobs batchv1.JobList
	if err := c.batch.Get().Namespace(namespace).Resource("jobs").Param("labelSelector", ours).Do(ctx).Into(&jobs); err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := c.core.Get().Namespace(namespace).Resource("pods").Param("labelSelector", ours).Do(ctx).Into(&pods); err != nil {
		return nil, err
	}
	seen := map[string]sighting{}
	for _, job := range jobs.Items {
		seen[job.Name] = sightJob(job)
	}
	for _, pod := range pods.Items {
		name := pod.Labels[batchv1.JobNameLabel]
		job, own := seen[name], sightPod(pod)
		seen[name] = sighting{alive: job.alive || own.alive, exited: job.exited || own.exited, detail: cmp.Or(own.detail, job.detail)}
	}
	return seen, nil
}

func sightJob(job batchv1.Job) sighting {
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobFailed || condition.Type == batchv1.JobComplete) {
			return sighting{detail: condition.Message}
		}
	}
	return sighting{alive: true}
}

func sightPod(pod corev1.Pod) sighting {
	s := sighting{alive: pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded, detail: pod.Status.Message}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			s.detail = condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name != containerName {
			continue
		}
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			s.detail = waiting.Reason + ": " + waiting.Message
		}
		if ended := container.State.Terminated; ended != nil {
			// The kubelet also reports as ended a container that it has lost track of.
			s.exited = ended.Reason != "ContainerStatusUnknown"
			s.detail = strings.TrimSpace(fmt.Sprintf("%s, exit code %d %s", ended.Reason, ended.ExitCode, cmp.Or(pod.Status.Message, ended.Message)))
		}
	}
	return s
}
