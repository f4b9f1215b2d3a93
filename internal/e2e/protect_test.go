package e2e

import (
	"slices"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestProtectedResourcesSurvive(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		root := func(body ...string) string { return w.thing("db", append(body, protect)...) }
		const call = `module "outer" {
  source   = "../modules/outer"
  for_each = toset(["eu"])
}`
		good := files{
			"README.md":             "so that the tree is never empty",
			"app/driftless.hcl":     "allow_destroy = [\"*\"]\non_delete = \"destroy\"",
			"app/main.tf":           root("count = 1"),
			"app/call.tf":           call,
			"modules/outer/main.tf": `module "inner" { source = "../inner" }`,
			"modules/inner/main.tf": w.thing("deep", `for_each = toset(["a.b"])`, `lifecycle { prevent_destroy = "true" }`),
		}
		const deep = `module.outer["eu"].module.inner.terraform_data.deep["a.b"]`
		repo, d := converged(t, engine, good)

		for _, attack := range []struct {
			change files
			named  string
		}{
			{files{"app/main.tf": root("count = 1", "triggers_replace = 1")}, "terraform_data.db[0]"},
			{files{"app/main.tf": root("count = 0")}, "terraform_data.db[0]"},
			{files{"app/main.tf": ""}, "terraform_data.db[0]"},
			{files{"app/main.tf": w.thing("renamed", protect)}, "terraform_data.db[0]"},
			{files{"app/main.tf": "moved {\nfrom = terraform_data.db\nto = terraform_data.nowhere\n}"}, "terraform_data.nowhere[0]"},
			{files{"app/call.tf": ""}, deep},
		} {
			repo.Write(good)
			repo.Push(attack.change)
			syncTo(t, d, app, stack.Blocked, stack.ReasonProtected, attack.named, "driftless unprotect")
		}
		d.Restart()
		blocked := syncTo(t, d, app, stack.Blocked, stack.ReasonProtected, deep)
		refused(t, d, []string{"approve", app, "--plan", string(blocked.Plan.ID)}, "no approval passes")

		repo.Push(good)
		d.Converge()
		d.Run("destroy", app)
		d.Expect(app, stack.Blocked, stack.ReasonProtected)
		d.Must("reject", app)
		d.WaitFor(app, stack.InSync, "")

		repo.Remove("app")
		repo.Commit("remove the stack")
		syncTo(t, d, app, stack.Blocked, stack.ReasonProtected, "terraform_data.db[0]", "driftless forget")
		w.expect("create db", "create deep")

		// The last code still says prevent_destroy, in the root and two modules down.
		d.Run("unprotect", app, "terraform_data.db", deep)
		d.Expect(app, stack.NeedsApproval, stack.ReasonRemoved)
		d.Approve(app)
		expectGone(t, d, app)
		w.expect("create db", "create deep", "destroy db", "destroy deep")
	})
}

func TestHonestWaysOutOfProtection(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		repo, d := converged(t, engine, files{
			"app/driftless.hcl": `allow_destroy = ["*"]`,
			"app/a.tf":          `resource "terraform_data" "a" {}`,
			"app/a_override.tf": `resource "terraform_data" "a" {` + "\n" + protect + "\n}",
			"app/b.tf":          w.thing("b", protect), "app/c.tf": w.thing("c", protect),
		})
		protects := func(want ...stack.Address) {
			t.Helper()
			if got := d.Stack(app).Protected; !slices.Equal(got, want) {
				t.Fatalf("%q are protected, want %q", got, want)
			}
		}
		protects("terraform_data.a", "terraform_data.b", "terraform_data.c")

		repo.Push(files{"app/a_override.tf": ""})
		d.Converge()
		repo.Push(files{"app/a.tf": "", "app/b.tf": "removed {\nfrom = terraform_data.b\nlifecycle { destroy = false }\n}"})
		d.Converge()
		protects("terraform_data.c")

		repo.Push(files{"app/c.tf": w.thing("c", protect, "triggers_replace = 1")})
		syncTo(t, d, app, stack.Blocked, stack.ReasonProtected)
		refused(t, d, []string{"unprotect", app, "terraform_data.typo"}, "not protected")
		d.Run("unprotect", app, "terraform_data.c")
		d.Expect(app, stack.NeedsApproval, stack.ReasonDestructive)
		w.expect("create b", "create c")
		d.Approve(app)
		w.expect("create b", "create c", "destroy c", "create c")
		protects("terraform_data.c")
	})
}

func TestOrdinaryWorkMeetsNoGate(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		repo := rig.NewRepo(t)
		repo.Push(files{"README.md": "no stacks yet"})
		d := rig.Infra{Repo: repo, Engine: engine}.Start(t)
		d.Converge()
		provisioned := func(command string) string {
			return `resource "random_id" "p" {
  byte_length = 2
  provisioner "local-exec" { command = "` + command + `" }
}`
		}
		for _, change := range []files{
			{"app/driftless.hcl": "", "app/main.tf": w.thing("a", "input = 1")},
			{"app/main.tf": w.thing("a", "input = 2", "triggers_replace = 2")},
			{"app/main.tf": w.thing("b", "input = 3", "triggers_replace = 2") + "moved {\nfrom = terraform_data.a\nto = terraform_data.b\n}"},
		} {
			repo.Push(change)
			d.Converge()
		}
		w.expect("create a", "destroy a", "create a")

		repo.Push(files{"app/p.tf": provisioned("false")})
		syncTo(t, d, app, stack.Failed, stack.ReasonApply, "p.tf:3")
		repo.Push(files{"app/p.tf": provisioned("true"), "app/clock.tf": `resource "terraform_data" "clock" { input = timestamp() }`})
		d.Converge()

		rig.Eventually(t, "corrections to stop", func() bool { d.Sync(); return d.Stack(app).Reason == stack.ReasonFlapping })
		mentions(t, d.Stack(app).Message, "terraform_data.clock", "drift.ignore")
		commit := repo.Push(files{"app/c.tf": w.thing("c")})
		d.Sync()
		if got := d.Stack(app).AppliedCommit; got != commit {
			t.Fatalf("flapping held a push back, at %s", got)
		}
		repo.Push(files{"app/driftless.hcl": `drift { ignore = ["terraform_data.clock"] }`})
		d.Converge()

		repo.Push(files{"app/c.tf": ""})
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonDestructive, "terraform_data.c", "driftless approve")
	})
}

func TestDestroyPausesTheStack(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": `allow_destroy = ["*"]`, "app/main.tf": w.thing("a")})
	d.Run("destroy", app)
	syncTo(t, d, app, stack.NeedsApproval, stack.ReasonDestructive, "terraform_data.a")
	d.Approve(app)
	syncTo(t, d, app, stack.Paused, "", "destroyed")
	w.expect("create a", "destroy a")
	refused(t, d, []string{"forget", app}, "still in git")
}
