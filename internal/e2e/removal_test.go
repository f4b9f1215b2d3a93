package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const destroyOnDelete = "on_delete = \"destroy\"\n"

func TestRemovalWithNothingToDestroy(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w := newWorld(t)
		repo := rig.NewRepo(t)
		repo.Push(files{
			"README.md":            "stays",
			"noinit/driftless.hcl": "", "noinit/main.tf": `resource "nosuch_thing" "x" {}`,
			"held/driftless.hcl": `apply = "manual"`, "held/main.tf": w.thing("held"),
			"data/driftless.hcl": "", "data/main.tf": "data \"local_file\" \"self\" { filename = \"main.tf\" }\noutput \"id\" { value = data.local_file.self.id }",
			"kept/driftless.hcl": `on_delete = "keep"`, "kept/main.tf": w.thing("kept"),
			"real/driftless.hcl": "", "real/main.tf": w.thing("real"),
		})
		d := rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply}.Start(t)
		syncTo(t, d, "infra/noinit", stack.Failed, stack.ReasonInit, "nosuch")
		d.Sync()
		repo.Remove("noinit", "held", "data", "kept", "real")
		repo.Commit("remove all")
		d.Sync()
		for _, id := range []stack.ID{"infra/noinit", "infra/held", "infra/data", "infra/kept"} {
			expectGone(t, d, id)
			if slices.ContainsFunc(d.Runs(id), func(r stack.Run) bool { return r.Trigger == stack.TriggerRemoval }) {
				t.Errorf("%s had a destroy run", id)
			}
		}
		mentions(t, d.Expect("infra/real", stack.NeedsApproval, stack.ReasonRemoved).Message, "terraform_data.real")
		w.expect("create kept", "create real")
		d.Approve("infra/real")
		expectGone(t, d, "infra/real")
		w.expect("create kept", "create real", "destroy real")

		// A name can be used again.
		repo.Push(files{"real/driftless.hcl": "", "real/main.tf": w.thing("again"), "kept/driftless.hcl": "", "kept/main.tf": w.thing("kept")})
		d.Converge()
		w.expect("create kept", "create real", "destroy real", "create again")
	})
}

func TestRemovalInHardCases(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w, backend, file := newWorld(t), newHTTPState(t), filepath.Join(t.TempDir(), "file")
		repo, d := converged(t, engine, files{
			"README.md":         "stays",
			"far/driftless.hcl": destroyOnDelete + backend.block(), "far/main.tf": w.thing("far"),
			"broken/driftless.hcl": destroyOnDelete, "broken/main.tf": w.thing("broken"),
			"byhand/driftless.hcl": "", "byhand/main.tf": localFile(file, "x"),
		})
		repo.Push(files{"broken/main.tf": `output "x" { value = var.missing }`})
		syncTo(t, d, "infra/broken", stack.Failed, stack.ReasonPlan)
		backend.with(func(s *httpStateContent) { s.down = true })
		d.Must("pause", "infra/byhand")
		rig.Check(t, os.Remove(file))

		// The last good code is in no commit that the source still has.
		repo.Remove("far", "broken", "byhand")
		repo.Git("checkout", "--orphan", "rewritten")
		repo.Commit("remove all")
		repo.Git("branch", "-M", "main")
		d.Sync()
		d.Must("resume", "infra/byhand")
		d.Sync()
		expectGone(t, d, "infra/broken")
		expectGone(t, d, "infra/byhand")
		mentions(t, d.Expect("infra/far", stack.Failed, stack.ReasonPlan).Message, "left git", "driftless forget infra/far")

		backend.with(func(s *httpStateContent) { s.down, s.hidden = false, true })
		syncTo(t, d, "infra/far", stack.Blocked, stack.ReasonStateLost)
		d.Must("forget", "infra/far")
		expectGone(t, d, "infra/far")
		w.expect("create far", "create broken", "destroy broken")
	})
}

func TestMoveNeverCopiesOrDestroys(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w, backend := newWorld(t), newHTTPState(t)
		output := func(name string) string {
			return w.thing("x") + fmt.Sprintf("output \"of\" { value = \"%s ${terraform_data.x.id}\" }", name)
		}
		repo, d := converged(t, engine, files{
			"old/dev/driftless.hcl": destroyOnDelete, "old/dev/main.tf": output("dev"),
			"old/prod/driftless.hcl": destroyOnDelete, "old/prod/main.tf": output("prod"),
			"old/own/driftless.hcl": destroyOnDelete, "old/own/main.tf": "terraform {\n" + backend.block() + "}" + w.thing("own", protect),
		})
		before, history := d.Outputs("infra/old/prod")["of"], d.Runs("infra/old/prod")
		repo.Git("mv", "old", "new")
		repo.Commit("move")
		d.Sync()
		d.Expect("infra/new/own", stack.InSync, "")
		expectGone(t, d, "infra/old/own")
		mentions(t, d.Expect("infra/new/prod", stack.NeedsApproval, stack.ReasonMoved).Message, "infra/old/prod")
		d.Expect("infra/old/prod", stack.Waiting, stack.ReasonDependency)

		const token = "covers-only-the-new-stacks"
		d.Reconfigure(rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply,
			Config: fmt.Sprintf("token \"t\" {\nvalue = %q\nrole = \"approver\"\nstacks = [\"infra/new/**\"]\n}", token)}.HCL(t))
		d.Env = append(d.Env, "DRIFTLESS_TOKEN="+token)
		refused(t, d, []string{"--server", d.URL, "approve", "infra/new/prod", "--plan", string(d.Stack("infra/new/prod").Plan.ID)}, "outside your stacks")

		d.Approve("infra/new/prod")
		expectGone(t, d, "infra/old/prod")
		runs := d.Runs("infra/new/prod")
		if got := d.Outputs("infra/new/prod")["of"]; got != before || runs[len(runs)-1].ID != history[len(history)-1].ID || len(d.Snapshots("infra/new/prod")) < 2 {
			t.Fatalf("the move turned %q into %q, with the runs %+v", before, got, runs)
		}
		w.expect("create x", "create x", "create own")

		d.Must("approve", "infra/new/dev", "--as-new", "--plan", string(d.Stack("infra/new/dev").Plan.ID))
		d.Converge()
		expectGone(t, d, "infra/old/dev")
		w.expect("create x", "create x", "create own", "create x", "destroy x")
	})
}

func TestWholesaleRemovalDestroysNothing(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w, content := newWorld(t), files{}
		dirs := []string{"a", "b", "c", "d"}
		for _, dir := range dirs {
			content[dir+"/driftless.hcl"], content[dir+"/main.tf"] = destroyOnDelete, w.thing(dir)
		}
		repo, d := converged(t, engine, content)
		all := rig.Infra{Repo: repo, Engine: engine}

		d.Reconfigure(rig.Infra{Repo: repo, Engine: engine, Source: `paths = ["a"]`}.HCL(t))
		syncTo(t, d, "infra/b", stack.Paused, "", `paths no longer match "b"`)
		d.Reconfigure("")
		mentions(t, d.Expect("infra/a", stack.Paused, "").Message, `source "infra" has left the configuration`)
		d.Reconfigure(all.HCL(t))
		d.Converge()

		repo.Remove(dirs...)
		repo.Git("checkout", "--orphan", "empty")
		repo.Commit("nothing")
		repo.Git("branch", "-M", "main")
		d.Sync()
		mentions(t, d.Status().Sources[0].Error, "no files")
		d.Expect("infra/a", stack.InSync, "")

		repo.Push(files{"README.md": "all that is left"})
		d.Sync()
		for _, dir := range dirs {
			mentions(t, d.Expect(stack.ID("infra/"+dir), stack.NeedsApproval, stack.ReasonRemoved).Message, "more than three")
		}
		repo.Push(content)
		d.Converge()
		w.expect("create a", "create b", "create c", "create d")
	})
}

func TestMoveAcrossThePathsIsNeitherRemovalNorNew(t *testing.T) {
	t.Parallel()
	w, repo := newWorld(t), rig.NewRepo(t)
	repo.Push(files{"ours/a/driftless.hcl": destroyOnDelete, "ours/a/main.tf": w.thing("a"), "theirs/b/driftless.hcl": "", "theirs/b/main.tf": w.thing("b")})
	d := rig.Infra{Repo: repo, Source: `paths = ["ours/**"]`}.Start(t)
	d.Sync()
	d.Approve("infra/ours/a")
	repo.Git("mv", "ours/a", "theirs/a")
	repo.Commit("hand a over")
	syncTo(t, d, "infra/ours/a", stack.NeedsApproval, stack.ReasonRemoved, "out of its paths")
	repo.Write(files{"ours/.keep": ""})
	repo.Git("mv", "theirs/b", "ours/b")
	repo.Commit("take b over")
	syncTo(t, d, "infra/ours/b", stack.NeedsApproval, stack.ReasonNew)
	w.expect("create a")
}

func TestAStackThatThePathsLeaveOutHasNotMoved(t *testing.T) {
	t.Parallel()
	w, backend := newWorld(t), newHTTPState(t)
	repo, d := converged(t, stack.Tofu, files{
		"dev/own/driftless.hcl": "", "dev/own/main.tf": w.thing("own"),
		"dev/shared/driftless.hcl": backend.block(), "dev/shared/main.tf": w.thing("shared"),
		"dev/many/driftless.hcl": "stack \"a\" {}\nstack \"b\" {}", "dev/many/main.tf": w.thing("many"),
	})
	d.Reconfigure(rig.Infra{Repo: repo, Source: "paths = [\"prod/**\"]\n" + rig.AutoFirstApply}.HCL(t))
	syncTo(t, d, "infra/dev/own", stack.Paused, "")
	repo.Push(files{
		"prod/own/driftless.hcl": "", "prod/own/main.tf": w.thing("own"),
		"prod/shared/driftless.hcl": backend.block(), "prod/shared/main.tf": w.thing("shared", `input = "prod"`),
		"dev/many/driftless.hcl": `stack "a" {}`, "prod/many/driftless.hcl": `stack "b" {}`, "prod/many/main.tf": w.thing("many"),
	})
	syncTo(t, d, "infra/prod/many:b", stack.NeedsApproval, stack.ReasonMoved, "infra/dev/many:b")
	syncTo(t, d, "infra/prod/own", stack.InSync, "")
	syncTo(t, d, "infra/prod/shared", stack.Blocked, stack.ReasonStateShared, "infra/dev/shared")
	d.Expect("infra/dev/own", stack.Paused, "")
	d.Must("forget", "infra/dev/shared")
	syncTo(t, d, "infra/prod/shared", stack.NeedsApproval, stack.ReasonRestored)
	w.expect("create own", "create own", "create shared", "create many", "create many")
}

func TestAStackFromAnotherSourceIsReviewedBeforeItChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"db/driftless.hcl": "", "db/main.tf": w.thing("db", `input = "dev"`)})
	d.Reconfigure(strings.Replace(rig.Infra{Repo: repo}.HCL(t), `source "infra"`, `source "other"`, 1))
	repo.Push(files{"db/main.tf": w.thing("db", `input = "prod"`)})
	held := syncTo(t, d, "other/db", stack.NeedsApproval, stack.ReasonMoved, "infra/db")
	d.Run("approve", "other/db", "--plan", string(held.Plan.ID))
	d.Expect("other/db", stack.NeedsApproval, stack.ReasonRestored)
	d.Approve("other/db")
	d.Expect("other/db", stack.InSync, "")
	w.expect("create db")
}

func TestMovedStackKeepsItsEngine(t *testing.T) {
	t.Parallel()
	w, backend := newWorld(t), newHTTPState(t)
	repo, d := converged(t, stack.Terraform, files{"old/driftless.hcl": backend.block(), "old/main.tf": w.thing("a")})
	d.Reconfigure(rig.Infra{Repo: repo, Engine: stack.Tofu}.HCL(t))
	repo.Git("mv", "old", "new")
	repo.Commit("move")
	if s := syncTo(t, d, "infra/new", stack.InSync, ""); s.Engine != stack.Terraform {
		t.Fatalf("the move changed the engine to %s", s.Engine)
	}
}
