package kube

import (
	"cmp"
	"fmt"

	"driftless/planner/versions"
)

// Config says where and how Jobs run.
type Config struct {
	Namespace, Image string
	// DaemonURL is where a pod reaches the daemon, and DaemonCA the PEM certificates to trust there, if any.
	DaemonURL, DaemonCA string
	ServiceAccount      string
	// ServiceAccounts maps a credential set to the account of the Jobs that use it.
	ServiceAccounts                   map[string]string
	Requests, Limits                  map[string]string
	NodeSelector, Labels, Annotations map[string]string
	Tolerations                       []Toleration
	ImagePullSecrets                  []string
	// Engines says how a pod finds its engine. Its CacheDir is the pod's to choose.
	Engines versions.Config

	// life names this start of the daemon.
	life string
}

// Toleration lets a Job run on tainted nodes.
type Toleration struct{ Key, Operator, Value, Effect string }

// account is the service account of a stack that uses these credential sets.
func (c *Config) account(sets []string) (string, error) {
	var account, chosenBy string
	for _, set := range sets {
		own := c.ServiceAccounts[set]
		if own != "" && account != "" && own != account {
			return "", fmt.Errorf("credentials %q and %q have different service accounts, and a pod has one; use one of them", chosenBy, set)
		}
		if own != "" {
			account, chosenBy = own, set
		}
	}
	return cmp.Or(account, c.ServiceAccount), nil
}
