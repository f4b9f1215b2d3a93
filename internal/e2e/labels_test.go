package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// obey runs the kubectl command in a message.
func obey(cluster *rig.Cluster, message string) {
	cluster.Kubectl(strings.Fields(regexp.MustCompile("`kubectl (.*?)`").FindStringSubmatch(message)[1])...)
}

func TestLabelsAreReadWithTheBackendsOwnLogin(t *testing.T) {
	t.Parallel()
	cluster, repo := rig.Kubernetes(t), rig.NewRepo(t)
	token := cluster.Kubectl("config", "view", "--raw", "--output", "jsonpath={.users[0].user.token}")
	as := func(user string) string {
		return strings.Replace(rig.ReadFile(t, cluster.Kubeconfig), fmt.Sprintf("token: %q", token), user, 1)
	}
	ways := map[string]string{
		"token":  fmt.Sprintf("config_path = \"kubeconfig\"\ntoken = %q", token),
		"paths":  fmt.Sprintf("config_paths = [\"absent\", %q]\nconfig_context = \"rig\"", cluster.Kubeconfig),
		"plugin": `config_path = "with-plugin"`,
		"host":   fmt.Sprintf("config_path = \"wrong-host\"\nhost = %q\ntoken = %q\ncluster_ca_certificate = %q", cluster.URL, token, rig.ReadFile(t, cluster.CA)),
	}
	for name, settings := range ways {
		cluster.Kubectl("create", "secret", "generic", "tfstate-default-"+name)
		repo.Write(files{
			name + "/driftless.hcl": fmt.Sprintf("env = { LOGIN = %q }", token),
			name + "/main.tf":       fmt.Sprintf("terraform {\nbackend \"kubernetes\" {\nsecret_suffix = %q\n%s\n}\n}\n", name, settings),
			name + "/kubeconfig":    as(""),
			name + "/wrong-host":    strings.Replace(as(""), cluster.URL, cluster.URL+"/wrong", 1),
			name + "/with-plugin":   as("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh, args: [./login.sh]}"),
			// It leaves the check a child that keeps its output open, as an agent would.
			name + "/login.sh": `grep -q check-state-labels /proc/$PPID/cmdline && (sleep 10 >/dev/null &)
printf '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$LOGIN"`,
		})
	}
	repo.Commit("Add the stacks")
	d := rig.Infra{Repo: repo, Engine: stack.Terraform, Source: rig.AutoFirstApply}.Start(t)
	for name := range ways {
		id := stack.ID("infra/" + name)
		obey(cluster, syncTo(t, d, id, stack.Failed, stack.ReasonInit, "tfstateSecretSuffix="+name).Message)
		syncTo(t, d, id, stack.InSync, "")
	}
}

func TestTerraformOverwritesNoStateThatLacksALabel(t *testing.T) {
	t.Parallel()
	cluster, w, repo := rig.Kubernetes(t), newWorld(t), rig.NewRepo(t)
	cluster.CreateNamespace("states")
	// The settings come from the module, two kinds of file and the manifest.
	manifest := func(workspace, labels string) string {
		return fmt.Sprintf("workspace = %q\nbackend_files = [\"a.tfbackend\", \"b.json\"]\nbackend \"kubernetes\" { labels = %s }\n", workspace, labels)
	}
	repo.Push(files{
		"app/main.tf":       w.thing("x") + "terraform {\n backend \"kubernetes\" {\n secret_suffix = \"app\"\n namespace = \"none\"\n }\n}\n",
		"app/a.tfbackend":   `namespace = "states"`,
		"app/b.json":        fmt.Sprintf(`{"config_path": %q}`, cluster.Kubeconfig),
		"app/driftless.hcl": manifest("prod", "{}"),
	})
	d := rig.Infra{Repo: repo, Engine: stack.Terraform, Source: rig.AutoFirstApply}.Start(t)
	d.Converge()
	state := cluster.Secret("states", "tfstate-prod-app")["tfstate"]
	expectKept := func() {
		t.Helper()
		if state == "" || cluster.Secret("states", "tfstate-prod-app")["tfstate"] != state {
			t.Fatal("the state was overwritten")
		}
	}

	repo.Git("checkout", "-b", "labels")
	repo.Push(files{"app/driftless.hcl": manifest("prod", `{ team = "core", tier = 1 }`)})
	preview := d.Run("plan", "infra/app", "--ref", "labels")
	expectKept()
	mentions(t, preview.Stdout+preview.Stderr, "kubectl label", "only after the merge")

	repo.Git("checkout", "main")
	repo.Git("merge", "labels")
	for _, secret := range []string{"tfstate-default-app", "tfstate-prod-app"} {
		s := syncTo(t, d, "infra/app", stack.Failed, stack.ReasonInit, secret+" --overwrite team=core tier=1`")
		expectKept()
		obey(cluster, s.Message)
	}
	syncTo(t, d, "infra/app", stack.InSync, "")

	// A label changes under a stack that needs no init, and whose state seems to have a second part.
	cluster.Kubectl("label", "secret", "-n", "states", "tfstate-prod-app", "--overwrite", "team=edge")
	cluster.Kubectl("create", "secret", "generic", "-n", "states", "tfstate-prod-app-part-1")
	syncTo(t, d, "infra/app", stack.Failed, stack.ReasonInit, "tfstate-prod-app tfstate-prod-app-part-1 --overwrite", "team=core")
	expectKept()
	cluster.Kubectl("delete", "secret", "-n", "states", "tfstate-prod-app-part-1")
	repo.Push(files{"app/driftless.hcl": manifest("prod", `{ team = "edge", tier = 1 }`)})
	obey(cluster, syncTo(t, d, "infra/app", stack.Failed, stack.ReasonInit, "tfstate-default-app --overwrite team=edge`").Message)
	syncTo(t, d, "infra/app", stack.InSync, "")
	d.Must("snapshots", "take")
	expectKept()
	w.expect("create x")
}
