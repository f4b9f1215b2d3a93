package deploy

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"driftless/daemon/config"
	"driftless/internal/rig"
)

const chart = "helm/driftless"

// everything turns on each optional part of the chart.
const everything = `
imagePullSecrets: [pull]
outputNamespaces: [apps]
serviceAccount: { annotations: { eks.amazonaws.com/role-arn: daemon } }
podLabels: { team: platform }
podAnnotations: { note: text }
env: [{ name: TZ, value: UTC }]
nodeSelector: { pool: tools }
tolerations: [{ key: tools, operator: Exists }]
extraVolumes: [{ name: more, emptyDir: {} }]
extraVolumeMounts: [{ name: more, mountPath: /more }]
persistence: { storageClass: fast }
ingress: { enabled: true, className: public, tlsSecret: certificate }
serviceMonitor: { enabled: true, labels: { release: prometheus } }
runner:
  enabled: true
  imagePullSecrets: [pull]
  serviceAccounts: { aws_prod: { annotations: { eks.amazonaws.com/role-arn: prod } }, bare: null }
  config: |
    requests = { cpu = "1" }
config: |
  credentials "aws_prod" {}
  credentials "bare" {}
`

// serviceMonitors is as much of the Prometheus Operator as the API server needs to take one.
const serviceMonitors = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: servicemonitors.monitoring.coreos.com }
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: { kind: ServiceMonitor, plural: servicemonitors }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }
`

func TestPlainManifestsAreInStepWithTheChart(t *testing.T) {
	t.Parallel()
	for file, args := range map[string]string{
		"kubernetes/data.yaml":      "--set createNamespace=true --show-only templates/namespaces.yaml --show-only templates/volume.yaml",
		"kubernetes/driftless.yaml": "--set state.createNamespace=false,persistence.existingClaim=driftless",
	} {
		rendered := rig.Must(t, exec.Command(rig.Tool(t, "helm"), strings.Fields("template driftless "+chart+" --namespace driftless "+args)...))
		if rendered != rig.ReadFile(t, file) {
			t.Errorf("deploy/%s is not what the chart renders; run `make manifests`", file)
		}
	}
}

func TestAMistypedValueIsRefused(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{
		"runer": "runer.enabled=true", "enable": "runner.enable=true", "enabled": "state.enabled=no", "anotations": "runner.serviceAccounts.a.anotations.b=c",
	} {
		if got := rig.Run(t, exec.Command(rig.Tool(t, "helm"), "template", chart, "--set", value)); got.Code == 0 || !strings.Contains(got.Stderr, key) {
			t.Errorf("%s is not refused by name: %s", value, got.Stderr)
		}
	}
}

func TestManifestsAndChartAreAdmittedAsRestricted(t *testing.T) {
	t.Parallel()
	cluster := rig.Kubernetes(t)
	cluster.Kubectl("apply", "--filename", "kubernetes")
	expectAdmitted(t, cluster, "driftless")
	expectUninstallToKeepData(t, cluster)

	cluster.Apply(serviceMonitors)
	cluster.Kubectl("wait", "--for=condition=Established", "crd/servicemonitors.monitoring.coreos.com")
	cluster.CreateNamespace("ops")
	cluster.CreateNamespace("apps")
	helmInstall(t, cluster, "ops", everything)
	expectAdmitted(t, cluster, "ops")

	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"config.hcl": chartConfig(cluster, "ops")})
	cfg, err := config.Load(filepath.Join(dir, "config.hcl"))
	rig.Check(t, err)
	for _, account := range []string{cfg.Runner.ServiceAccount, cfg.Runner.ServiceAccounts["aws_prod"], cfg.Runner.ServiceAccounts["bare"]} {
		cluster.Kubectl("get", "serviceaccount/"+account, "--namespace", cfg.Runner.Namespace)
	}
	grace := cluster.Kubectl("get", "deployment/ops", "--namespace", "ops", "--output", "jsonpath={..terminationGracePeriodSeconds}")
	if rig.Decode[float64](t, grace) <= cfg.ShutdownGrace.Seconds() {
		t.Errorf("the pod gets %s s to stop, and the daemon waits %s", grace, cfg.ShutdownGrace)
	}

	for _, request := range []string{
		"get secrets -n ops", "get secrets -n kube-system", "list secrets -n apps", "delete secrets -n apps",
		"get secrets -n ops-runs", "create pods -n ops-runs", "create jobs -n ops", "create rolebindings -n ops-state",
	} {
		answer := rig.Run(t, cluster.Command(append([]string{"auth", "can-i", "--as", "system:serviceaccount:ops:ops"}, strings.Fields(request)...)...))
		if answer.Stdout != "no\n" {
			t.Errorf("may the daemon %s? %s%s", request, answer.Stdout, answer.Stderr)
		}
	}
}

func expectUninstallToKeepData(t *testing.T, cluster *rig.Cluster) {
	t.Helper()
	cluster.Kubectl("delete", "--filename", "kubernetes/driftless.yaml", "--wait=false")
	// No controller runs here, so what is deleted is only marked as such.
	kept := cluster.Kubectl("get", "namespace/driftless", "namespace/driftless-state", "pvc/driftless", "--namespace", "driftless", "--output", "json")
	if strings.Contains(kept, "deletionTimestamp") {
		t.Errorf("an uninstall deletes what holds data:\n%s", kept)
	}
	if left := cluster.Kubectl("get", "deployments,roles,rolebindings", "--all-namespaces", "--output", "name"); strings.Contains(left, "driftless") {
		t.Errorf("an uninstall leaves:\n%s", left)
	}
}

// expectAdmitted creates the pod that a release's Deployment stands for, as its controller would.
func expectAdmitted(t *testing.T, cluster *rig.Cluster, release string) {
	t.Helper()
	spec := cluster.Kubectl("get", "deployment", release, "--namespace", release, "--output", "jsonpath={.spec.template.spec}")
	pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "daemon", "namespace": "` + release + `"}, "spec": ` + spec + `}`

	asRoot := cluster.Command("create", "--filename", "-")
	asRoot.Stdin = strings.NewReader(strings.Replace(pod, `"runAsNonRoot":true`, `"runAsNonRoot":false`, 1))
	if refusal := rig.Run(t, asRoot); refusal.Code == 0 || !strings.Contains(refusal.Stderr, "violates PodSecurity") {
		t.Errorf("namespace %s does not enforce the restricted level: %s", release, refusal.Stderr)
	}
	cluster.Apply(pod)
}

// helmInstall installs or upgrades a release, in the namespace of its own name.
func helmInstall(t *testing.T, cluster *rig.Cluster, release, values string) {
	t.Helper()
	cmd := helm(t, cluster, "upgrade", "--install", release, chart, "--namespace", release, "--values", "-")
	cmd.Stdin = strings.NewReader(values)
	rig.Must(t, cmd)
}

func helm(t *testing.T, cluster *rig.Cluster, args ...string) *exec.Cmd {
	cmd := exec.Command(rig.Tool(t, "helm"), args...)
	cmd.Env = append(rig.Env(t), "KUBECONFIG="+cluster.Kubeconfig)
	return cmd
}

func chartConfig(cluster *rig.Cluster, release string) string {
	return cluster.Kubectl("get", "configmap", release, "--namespace", release, "--output", `jsonpath={.data.config\.hcl}`)
}
