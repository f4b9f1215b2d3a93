package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// An untyped variable and one that takes a map as JSON text both show if a value changes its type on the way.
const convertedModule = `
variable "size" {}
variable "policy" { type = string }
variable "zones" { type = list(string) }
resource "terraform_data" "a" { input = [var.size, var.policy, var.zones, terraform.workspace] }
`

const convertedObjects = `
apiVersion: terraform.core.oam.dev/v1beta2
kind: Configuration
metadata: {name: vela}
spec:
  hcl: %[1]q
  variable: {size: 3, policy: {allow: true}, zones: '["a"]'}
---
apiVersion: tf.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  configuration: "terraform {\n backend \"kubernetes\" {}\n}"
  backendFile: "secret_suffix = \"crossplane\"\nnamespace = \"vela-system\"\nin_cluster_config = true"
---
apiVersion: tf.upbound.io/v1beta1
kind: Workspace
metadata: {name: cross}
spec:
  forProvider:
    source: Inline
    module: %[1]q
    vars: [{key: size, value: "3"}, {key: policy, value: '{"allow":true}'}, {key: zones, value: '["a"]'}]
`

func TestConvertedStacksFindTheirStateAndPlanNothing(t *testing.T) {
	t.Parallel()
	cluster := rig.Kubernetes(t)
	cluster.CreateNamespace("vela-system")
	for suffix, workspace := range map[string]string{"vela": "default", "crossplane": "cross"} {
		dir := t.TempDir()
		rig.WriteFiles(t, dir, map[string]string{"main.tf": convertedModule +
			fmt.Sprintf("terraform {\n backend \"kubernetes\" {\n secret_suffix = %q\n namespace = \"vela-system\"\n}\n}", suffix)})
		for _, args := range [][]string{{"init"}, {"workspace", "select", "-or-create", workspace}, {"apply", "-auto-approve"}} {
			cmd := exec.Command(rig.Tool(t, "terraform"), args...)
			cmd.Dir, cmd.Env = dir, append(rig.Env(t), "KUBE_CONFIG_PATH="+cluster.Kubeconfig,
				"TF_VAR_size=3", `TF_VAR_policy={"allow":true}`, `TF_VAR_zones=["a"]`)
			rig.Must(t, cmd)
		}
	}

	repo := rig.NewRepo(t)
	convert := exec.Command(rig.Binary(t), "convert", "-", "--out", repo.Dir)
	convert.Env, convert.Stdin = rig.Env(t), strings.NewReader(fmt.Sprintf(convertedObjects, convertedModule))
	rig.Must(t, convert)
	repo.Commit("Convert")

	d := rig.Infra{
		Repo:   repo,
		Source: "credentials = [\"cluster\"]\ndefaults { credentials = [\"cluster\"] }",
		Config: fmt.Sprintf(`credentials "cluster" { files = { KUBE_CONFIG_PATH = file(%q) } }`, cluster.Kubeconfig),
	}.Daemon(t)
	d.Sync()
	// They apply nothing without approval, so only an empty plan can leave them in sync.
	d.Expect("infra/vela", stack.InSync, "")
	d.Expect("infra/cross", stack.InSync, "")
}
