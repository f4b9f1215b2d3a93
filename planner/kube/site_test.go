package kube

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
)

// site is a daemon that runs Jobs, with the chart's namespaces and no rights but the chart's.
type site struct {
	*rig.Daemon
	t       testing.TB
	repo    *rig.Repo
	cluster *rig.Cluster
	node    *rig.Node
}

const (
	runsNamespace  = "driftless-runs"
	stateNamespace = "driftless-state"
)

// newSite starts all but the daemon. The HCL joins the daemon's configuration.
func newSite(t testing.TB, hcl string) *site {
	s := &site{t: t, repo: rig.NewRepo(t), cluster: rig.Kubernetes(t)}
	s.cluster.Apply(rig.Must(t, exec.Command(rig.Tool(t, "helm"), "template", "driftless", filepath.Join(rig.Root(t), "deploy/helm/driftless"),
		"--namespace", "driftless", "--set", "createNamespace=true,runner.enabled=true,runner.serviceAccounts.prod.annotations.role=prod")))
	s.node = s.cluster.Node()
	s.Daemon = rig.NewDaemon(t, "")
	s.Env = append(s.Env, "KUBECONFIG="+s.cluster.KubeconfigFor("driftless", "driftless"), "DAEMONS_OWN=identity-of-the-daemon")
	s.WriteConfig(rig.Infra{Repo: s.repo, Source: rig.AutoFirstApply + `credentials = ["prod"]`, Config: hcl + fmt.Sprintf(`
credentials "prod" {
  env         = { PROD_TOKEN = "token-of-production" }
  inherit_env = ["DAEMONS_OWN"]
}
default_backend "kubernetes" {
  config_path   = %q
  namespace     = %q
  secret_suffix = stack.slug
}
runner "kubernetes" {
  namespace        = %q
  image            = "driftless"
  daemon_url       = %q
  service_account  = "driftless-runner"
  service_accounts = { prod = "driftless-runner-prod" }
  requests         = { cpu = "100m" }
}
`, s.cluster.KubeconfigFor(runsNamespace, "driftless-runner"), stateNamespace, runsNamespace, s.URL)}.HCL(t))
	return s
}

// expectTidy waits until no Job, pod or Secret of a run is left.
func (s *site) expectTidy() {
	s.t.Helper()
	rig.Eventually(s.t, "Jobs to be cleaned up", func() bool {
		return s.cluster.Kubectl("get", "jobs,pods,secrets", "--namespace", runsNamespace, "--output", "name") == ""
	})
}

// latch makes an apply wait in the middle, until the test opens it.
type latch struct {
	t   testing.TB
	dir string
}

func newLatch(t testing.TB) latch { return latch{t, t.TempDir()} }

func (l latch) module() string {
	return fmt.Sprintf(`resource "terraform_data" "slow" {
  provisioner "local-exec" {
    command = "echo applied >> %[1]s/applies; echo at the latch; until [ -e %[1]s/open ]; do sleep 0.1; done"
  }
}
`, l.dir)
}

func (l latch) await() {
	l.t.Helper()
	rig.Eventually(l.t, "an apply to reach its latch", func() bool { return rig.Exists(filepath.Join(l.dir, "applies")) })
}

func (l latch) open() { rig.WriteFiles(l.t, l.dir, map[string]string{"open": ""}) }

func (l latch) applies() int {
	return strings.Count(rig.ReadFile(l.t, filepath.Join(l.dir, "applies")), "\n")
}
