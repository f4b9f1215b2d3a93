package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// dependingOn is a manifest whose variable "in" is the output "out" of another directory.
func dependingOn(dir string) string {
	return fmt.Sprintf("dependency \"up\" { path = \"../%s\" }\nvariables = { in = dependency.up.outputs.out }\n", dir)
}

func outputOf(name, expression string) string {
	return fmt.Sprintf("output %q { value = %s }\n", name, expression)
}

const takesIn = "variable \"in\" {}\n"

// The names sort against the order, so that only the dependencies can explain it.
func TestAChainConvergesInOrderAndGoesInReverse(t *testing.T) {
	t.Parallel()
	const net, db, app, destroy = "infra/net", "infra/db", "infra/app", "on_delete = \"destroy\"\n"
	w := newWorld(t)
	repo := rig.NewRepo(t)
	repo.Push(files{"README": ""})
	d := rig.Infra{Repo: repo, Source: `poll = "100ms"`, Config: "workers = 3"}.Start(t)
	d.Converge()
	network := func(out, unused string) files {
		return files{"net/main.tf": w.thing("net") + outputOf("out", out) + outputOf("unused", unused)}
	}
	repo.Write(network(`"one"`, "1"))
	commit := repo.Push(files{
		"net/driftless.hcl": destroy,
		"db/driftless.hcl":  destroy + dependingOn("net"),
		"db/main.tf":        w.thing("db") + takesIn + outputOf("out", `"${var.in}-db"`),
		"app/driftless.hcl": destroy + dependingOn("db"),
		"app/main.tf":       w.thing("app") + takesIn + outputOf("word", `"${var.in}-app"`),
	})
	awaitWord(t, d, app, commit, "one-db-app")
	awaitWord(t, d, app, repo.Push(network(`"two"`, "1")), "two-db-app")

	commit = repo.Push(network(`"two"`, "2"))
	d.WaitUntil(net, "apply", func(s rig.Stack) bool { return s.AppliedCommit == commit && s.Activity == stack.Idle })
	for _, id := range []stack.ID{db, app} {
		if runs := d.Runs(id); len(runs) != 2 || runs[0].Trigger != stack.TriggerUpstream || d.Stack(id).Activity != stack.Idle {
			t.Fatalf("%s ran %+v", id, runs)
		}
	}

	// A push to both ends does not overtake an upstream that is paused.
	d.Must("pause", db)
	repo.Push(files{"db/more.tf": outputOf("more", "1"), "app/more.tf": outputOf("more", "1")})
	mentions(t, d.WaitFor(app, stack.Waiting, stack.ReasonDependency).Message, db)
	d.Must("resume", db)
	d.WaitFor(app, stack.InSync, "")

	refused(t, d, []string{"destroy", net}, "destroy it first")
	repo.Remove("net", "db", "app")
	repo.Commit("Remove all")
	rig.Eventually(t, "all to go", func() bool { return len(d.Status().Stacks) == 0 })
	if got := w.events(); !slices.Equal(got, []string{"create net", "create db", "create app", "destroy app", "destroy db", "destroy net"}) {
		t.Fatalf("the world saw %q", got)
	}
}

func TestOutputsKeepTheirTypesAndSecrecy(t *testing.T) {
	t.Parallel()
	const value, password = `{"big":12345678901234567890123,"list":[1,"2",true],"map":{"a":null}}`, "canary-7f3a9"
	repo, d := converged(t, stack.Tofu, files{
		"net/driftless.hcl": "",
		"net/main.tf":       outputOf("out", value) + "output \"password\" {\n  value = \"" + password + "\"\n  sensitive = true\n}\n",
		"app/driftless.hcl": `dependency "up" { path = "../net" }
variables = { in = dependency.up.outputs.out, password = "is ${dependency.up.outputs.password}" }`,
		"app/main.tf": takesIn + outputOf("out", "var.in") + outputOf("length", "nonsensitive(length(var.password))") + `
variable "password" {}
resource "terraform_data" "a" { input = var.password }`,
	})
	if got := d.Outputs("infra/app"); got["out"] != value || got["length"] != "15" {
		t.Fatalf("the outputs are %q", got)
	}
	if shown := d.Must("plan", "infra/app", "--json") + d.Must("logs", "infra/app") + d.Must("outputs", "infra/net") + d.Log(); strings.Contains(shown, password) {
		t.Fatalf("the password shows in %s", shown)
	}

	repo.Push(files{"app/driftless.hcl": strings.Replace(dependingOn("net"), "outputs.out", "outputs.typo", 1)})
	syncTo(t, d, "infra/app", stack.Failed, stack.ReasonManifest, `no output "typo"`)
	repo.Push(files{"net/driftless.hcl": dependingOn("app")})
	for _, id := range []stack.ID{"infra/app", "infra/net"} {
		syncTo(t, d, id, stack.Failed, stack.ReasonManifest, "infra/app -> infra/net -> infra/app")
	}
}
