package daemon

import (
	"errors"
	"fmt"
	"sync"

	"driftless/planner/kube"
	"driftless/planner/runner"
)

// newLauncher returns the one launcher of a daemon's life. Jobs call back to it across reloads.
func (d *Daemon) newLauncher() *kube.Jobs {
	var mu sync.Mutex
	var client *kube.Client
	connect := func() (_ *kube.Client, err error) {
		mu.Lock()
		defer mu.Unlock()
		if client == nil {
			client, err = kube.Connect("")
		}
		return client, err
	}
	return kube.NewJobs(connect, d.jobConfig, runner.NewLocal(d.layout.Schemas()))
}

// jobConfig is nil if runs take place on this machine.
func (d *Daemon) jobConfig() (*kube.Config, error) {
	cfg := d.config()
	r := cfg.Runner
	if r == nil {
		return nil, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.serving == nil {
		return nil, errors.New("it would have no daemon to report to: start the daemon, or take the runner block out of the configuration")
	}
	jobs := &kube.Config{
		Namespace: r.Namespace, Image: r.Image, DaemonURL: r.DaemonURL, ImagePullSecrets: r.ImagePullSecrets,
		ServiceAccount: r.ServiceAccount, ServiceAccounts: r.ServiceAccounts, Requests: r.Requests, Limits: r.Limits,
		NodeSelector: r.NodeSelector, Labels: r.Labels, Annotations: r.Annotations, Engines: engineConfig(cfg),
	}
	for _, toleration := range r.Tolerations {
		jobs.Tolerations = append(jobs.Tolerations, kube.Toleration(toleration))
	}
	if cfg.TLS != nil {
		jobs.DaemonCA = cfg.TLS.Cert
	}
	return jobs, nil
}

// MustServe returns an error while an apply is a Job. With no listener, a command would not hear
// that Job, and would take it for lost.
func (d *Daemon) MustServe() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, e := range d.entries {
		if apply := e.Ledger.Applying; apply != nil && kube.Holds(runner.Handle{Stack: id, Run: apply.Run.ID, Home: d.layout.Home(id)}) {
			return fmt.Errorf("a Job is applying %s, and only a running daemon can take its result: start the daemon", id)
		}
	}
	return nil
}
