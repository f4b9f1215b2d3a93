package kube

import (
	"errors"
	"fmt"
	"maps"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"driftless/internal/digest"
	"driftless/planner/runner"
)

const (
	// JobFlag makes `driftless runner` call PodMain.
	JobFlag = "--job"

	stackLabel = "driftless/stack"
	opLabel    = "driftless/operation"
	// daemonLabel tells apart the daemons that share a namespace, and lifeLabel the starts of one.
	daemonLabel = "driftless/daemon"
	lifeLabel   = "driftless/start"

	containerName = "runner"
	// podDir is the same in every pod, as paths in a saved plan need.
	podDir = "/var/lib/driftless"
	// podUser is the image's own.
	podUser = 65532
)

// daemon names the daemon by its address, which no two can share.
func (c *Config) daemon() string { return digest.Of(c.DaemonURL)[:12] }

// orphans selects the runs that only read, and that an earlier start of this daemon left behind.
func (c *Config) orphans() string {
	return fmt.Sprintf("%s=%s,%s!=%s,%s notin (%s,%s)", daemonLabel, c.daemon(), lifeLabel, c.life, opLabel, runner.OpApply, runner.OpPush)
}

// metadata is that of a run's Job, pod and Secret.
func (c *Config) metadata(name string, req runner.Request) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}}
	if req.Op.Writes() {
		meta.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "false"
		meta.Annotations["karpenter.sh/do-not-disrupt"] = "true"
	}
	maps.Copy(meta.Labels, c.Labels)
	maps.Copy(meta.Annotations, c.Annotations)
	meta.Labels[managedByLabel], meta.Labels[stackLabel], meta.Labels[opLabel] = managedBy, req.Stack.Slug(), string(req.Op)
	meta.Labels[daemonLabel], meta.Labels[lifeLabel] = c.daemon(), c.life
	meta.Annotations[stackAnnotation] = string(req.Stack)
	return meta
}

// secret holds the run's key, which in the Job itself could be read by all who may look at pods.
func (c *Config) secret(rec record, req runner.Request) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: c.metadata(rec.Name, req), StringData: map[string]string{
		urlVariable: c.DaemonURL + Prefix + rec.Name,
		keyVariable: rec.Key.identity.String(),
		caVariable:  c.DaemonCA,
	}}
}

func (c *Config) job(name string, req runner.Request) (*batchv1.Job, error) {
	pod, err := c.pod(name, req)
	// These bounds are for a Job whose daemon never comes back. One that writes waits a day for it.
	grace, linger := 30*time.Second, 10*time.Minute
	if req.Op.Writes() {
		grace, linger = 20*time.Minute, 24*time.Hour
	}
	pod.TerminationGracePeriodSeconds = new(int64(grace.Seconds()))
	return &batchv1.Job{ObjectMeta: c.metadata(name, req), Spec: batchv1.JobSpec{
		BackoffLimit:            new(int32(0)),
		ActiveDeadlineSeconds:   new(int64((maxStart + req.Spec.Timeout + linger).Seconds())),
		TTLSecondsAfterFinished: new(int32(linger.Seconds())),
		Template:                corev1.PodTemplateSpec{ObjectMeta: c.metadata("", req), Spec: pod},
	}}, err
}

// pod meets the restricted level of pod security.
func (c *Config) pod(name string, req runner.Request) (corev1.PodSpec, error) {
	container, containerErr := c.container(name)
	account, accountErr := c.account(req.Spec.Credentials)
	pod := corev1.PodSpec{
		RestartPolicy:      corev1.RestartPolicyNever,
		ServiceAccountName: account,
		EnableServiceLinks: new(false),
		NodeSelector:       c.NodeSelector,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(podUser)), RunAsGroup: new(int64(podUser)), FSGroup: new(int64(podUser)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{container},
	}
	for _, mount := range container.VolumeMounts {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	for _, t := range c.Tolerations {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{
			Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value, Effect: corev1.TaintEffect(t.Effect),
		})
	}
	for _, secret := range c.ImagePullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	return pod, errors.Join(containerErr, accountErr)
}

func (c *Config) container(secret string) (corev1.Container, error) {
	requests, requestsErr := resources(c.Requests)
	limits, limitsErr := resources(c.Limits)
	return corev1.Container{
		Name:       containerName,
		Image:      c.Image,
		Args:       []string{"runner", JobFlag},
		WorkingDir: podDir,
		EnvFrom:    []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}}},
		Resources:  corev1.ResourceRequirements{Requests: requests, Limits: limits},
		// The runner prints nothing but why it could not reach the daemon.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{{Name: "work", MountPath: podDir}, {Name: "tmp", MountPath: "/tmp"}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}, errors.Join(requestsErr, limitsErr)
}

func resources(amounts map[string]string) (corev1.ResourceList, error) {
	list := corev1.ResourceList{}
	for name, amount := range amounts {
		quantity, err := resource.ParseQuantity(amount)
		if err != nil {
			return nil, fmt.Errorf("the runner's %s: %w", name, err)
		}
		list[corev1.ResourceName(name)] = quantity
	}
	return list, nil
}
