package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestConvertedKubeVelaStackPlansNothing(t *testing.T) {
	t.Parallel()
	const module = `variable "size" { type = number }
resource "random_pet" "name" { length = var.size }
output "name" { value = random_pet.name.id }
`
	cluster := rig.Kubernetes(t)
	cluster.CreateNamespace("vela-system")
	cluster.CreateNamespace("prod")

	// The controller adds a backend to the module, and has Terraform apply it with TF_VAR_ variables.
	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"main.tf": module + `terraform {
  backend "kubernetes" {
    secret_suffix = "db"
    namespace     = "vela-system"
  }
}`})
	terraform := func(args ...string) string {
		cmd := exec.Command(filepath.Join(rig.OldestEngineDir(t), "terraform"), args...)
		cmd.Dir, cmd.Env = dir, append(rig.Env(t), "KUBE_CONFIG_PATH="+cluster.Kubeconfig, "TF_VAR_size=3")
		return rig.Must(t, cmd)
	}
	terraform("init")
	terraform("apply", "-auto-approve")
	name, state := terraform("output", "-raw", "name"), cluster.Secret("vela-system", "tfstate-default-db")["tfstate"]

	repo := rig.NewRepo(t)
	d := rig.Infra{
		Repo:   repo,
		Source: "credentials = [\"cluster\"]\ndefaults { credentials = [\"cluster\"] }",
		Config: fmt.Sprintf("output_namespaces = [\"prod\"]\ncredentials \"cluster\" { files = { KUBE_CONFIG_PATH = file(%q) } }", cluster.Kubeconfig),
	}.Daemon(t)
	d.Env = append(d.Env, "KUBECONFIG="+cluster.Kubeconfig)
	rig.WriteFiles(t, d.Dir, map[string]string{"db.yaml": fmt.Sprintf(`apiVersion: terraform.core.oam.dev/v1beta2
kind: Configuration
metadata: {name: db, namespace: prod}
spec:
  hcl: %q
  variable: {size: 3}
  writeConnectionSecretToRef: {name: db-conn, namespace: prod}
`, module)})
	d.Must("convert", "db.yaml", "--out", repo.Dir)
	repo.Commit("Convert")

	d.Converge()
	if runs := d.Runs("infra/db"); len(runs) != 1 || runs[0].Result != stack.ResultNoChanges {
		t.Errorf("the runs are %+v", runs)
	}
	if got := cluster.Secret("prod", "db-conn")["name"]; got != name {
		t.Errorf("the outputs Secret has the name %q, want %q", got, name)
	}
	if state == "" || cluster.Secret("vela-system", "tfstate-default-db")["tfstate"] != state {
		t.Error("the state is not as the controller left it")
	}
}
