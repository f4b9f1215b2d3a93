package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func localFile(path, content string) string {
	return fmt.Sprintf("resource \"local_file\" \"f\" {\n  filename = %q\n  content = %q\n}\n", path, content)
}

func TestPushApplyAndDrift(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		file := filepath.Join(t.TempDir(), "motd")
		repo := rig.NewRepo(t)
		repo.Push(files{"app/driftless.hcl": `drift { every = "1s" }`, "app/main.tf": localFile(file, "one") + `output "text" { value = local_file.f.content }`})
		d := rig.Infra{Repo: repo, Engine: engine, Source: `poll = "200ms"`}.Start(t)

		d.WaitFor(app, stack.NeedsApproval, stack.ReasonNew)
		mentions(t, d.Must("plan", app), "local_file.f", `"one"`)
		d.Approve(app)
		if got := d.Outputs(app)["text"]; got != "one" || rig.ReadFile(t, file) != "one" {
			t.Fatalf("the output is %q", got)
		}

		commit := repo.Push(files{"app/main.tf": localFile(file, "two")})
		d.WaitUntil(app, "apply the push", func(s rig.Stack) bool { return s.AppliedCommit == commit })
		rig.Check(t, os.WriteFile(file, []byte("by hand"), 0o600))
		rig.Eventually(t, "the drift check to put the file back", func() bool {
			return slices.ContainsFunc(d.Runs(app), func(r stack.Run) bool { return r.Trigger == stack.TriggerDrift && r.Applied && r.Drift == 1 })
		})
		if got := rig.ReadFile(t, file); got != "two" {
			t.Fatalf("the file has %q", got)
		}

		repo.Push(files{"app/driftless.hcl": `drift { correct = false }`})
		d.Converge()
		rig.Check(t, os.WriteFile(file, []byte("a hotfix"), 0o600))
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonDrift, "local_file.f")
		repo.Push(files{"app/more.tf": `resource "terraform_data" "unrelated" {}`})
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonDrift, "local_file.f")
		if got := rig.ReadFile(t, file); got != "a hotfix" {
			t.Fatalf("an unrelated push undid the hotfix: %q", got)
		}
		d.Approve(app)
		if got := rig.ReadFile(t, file); got != "two" {
			t.Fatalf("the approval left %q", got)
		}
	})
}

func TestOnlyChangedInputsArePlanned(t *testing.T) {
	t.Parallel()
	const data = `resource "terraform_data" "x" { input = %s }`
	repo := rig.NewRepo(t)
	repo.Write(files{
		"README.md":             "hello",
		"modules/outer/main.tf": `module "inner" { source = "../inner" }`,
		"modules/inner/main.tf": fmt.Sprintf(data, "1"),
		"common/shared.tf":      fmt.Sprintf(data, "1"),
		"data/motd.txt":         "one",
		"prod/main.tf":          `module "outer" { source = "../modules/outer" }`,
		"preprod/main.tf":       fmt.Sprintf(data, `file("../data/motd.txt")`),
		"linked/main.tf":        "",
		"prod/driftless.hcl":    "", "preprod/driftless.hcl": "", "linked/driftless.hcl": "",
	})
	repo.Symlink("linked/shared.tf", "../common/shared.tf")
	repo.Commit("start")
	d := rig.Infra{Repo: repo, Source: `poll = "100ms"` + "\n" + `defaults {
		first_apply = "auto"
		drift { every = "0" }
	}`}.Start(t)
	d.Converge()

	for _, change := range []struct {
		path, content string
		want          []stack.ID
	}{
		{"modules/inner/main.tf", fmt.Sprintf(data, "2"), []stack.ID{"infra/prod"}},
		{"common/shared.tf", fmt.Sprintf(data, "2"), []stack.ID{"infra/linked"}},
		{"data/motd.txt", "two", []stack.ID{"infra/preprod"}},
		{"prod/more.tf", `output "a" { value = 1 }`, []stack.ID{"infra/prod"}},
		{"README.md", "goodbye", nil},
	} {
		commit := repo.Push(files{change.path: change.content})
		var planned []stack.ID
		for _, id := range []stack.ID{"infra/linked", "infra/preprod", "infra/prod"} {
			d.WaitUntil(id, "see the commit", func(s rig.Stack) bool { return s.Commit == commit && s.Activity == stack.Idle })
			if run := d.Runs(id)[0]; run.Commit == commit {
				if planned = append(planned, id); !run.Applied {
					t.Errorf("%s: %s was planned and not applied: %+v", change.path, id, run)
				}
			}
		}
		if !slices.Equal(planned, change.want) {
			t.Errorf("%s planned %q, want %q", change.path, planned, change.want)
		}
	}
}

func TestOneBrokenStackFailsAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{
		"a/driftless.hcl": `on_delete = "destroy"`, "a/main.tf": w.thing("a"),
		"b/driftless.hcl": "", "b/main.tf": w.thing("b"),
		"c/driftless.hcl": "", "c/main.tf": w.thing("c"),
		"d/driftless.hcl": "", "d/main.tf": w.thing("d"),
	})
	repo.Push(files{
		"a/driftless.hcl": "\naply = \"auto\"", "b/main.tf": "\n\nresource {",
		"c/more.tf": "\n" + `output "x" { value = var.missing }`, "d/more.tf": w.thing("more"),
		"e/driftless.hcl": "", "e/README.md": "no code",
	})
	if code := d.Sync().Code; code != 1 {
		t.Fatalf("sync exited with %d", code)
	}
	mentions(t, d.Expect("infra/a", stack.Failed, stack.ReasonManifest).Message, "a/driftless.hcl:2", "apply")
	mentions(t, d.Expect("infra/b", stack.Failed, stack.ReasonManifest).Message, "b/main.tf:3")
	mentions(t, d.Expect("infra/c", stack.Failed, stack.ReasonPlan).Message, "more.tf:2")
	if s := d.Stack("infra/e"); s.Status != stack.Failed {
		t.Fatalf("a directory with no code is %s", s.Status)
	}
	w.expect("create a", "create b", "create c", "create d", "create more")

	before := d.Status().Sources[0].Commit
	rig.Check(t, os.Rename(repo.Dir, repo.Dir+".away"))
	d.Sync()
	d.Restart()
	d.Sync()
	if status := d.Status(); status.Sources[0].Error == "" || status.Sources[0].Commit != before || len(status.Stacks) != 5 {
		t.Fatalf("an unreachable remote gave %+v", status)
	}
	d.Expect("infra/d", stack.InSync, "")
	w.expect("create a", "create b", "create c", "create d", "create more")
}

func TestApprovalNamesOnePlan(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a"), "other/driftless.hcl": "", "other/main.tf": w.thing("other")})
	repo.Push(files{"app/driftless.hcl": `apply = "manual"`, "app/b.tf": w.thing("b")})
	first := syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual).Plan.ID
	if code := d.Sync(app).Code; code != 2 {
		t.Fatalf("sync exited with %d while a plan waits", code)
	}

	repo.Push(files{"app/b.tf": w.thing("c")})
	refused(t, d, []string{"approve", app, "--plan", string(first)}, "superseded")
	second := syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual).Plan.ID
	refused(t, d, []string{"approve", app, "--plan", string(first)}, "superseded")
	refused(t, d, []string{"reject", app, "--plan", string(first)}, "nothing was rejected")
	d.Expect(app, stack.NeedsApproval, stack.ReasonManual)
	d.Must("reject", app, "--plan", string(second))
	syncTo(t, d, app, stack.Drifted, stack.ReasonRejected)
	w.expect("create a", "create other")

	// Neither a commit to another stack nor a restart, which loses the saved file, ends a plan.
	repo.Push(files{"other/b.tf": w.thing("more")})
	d.Converge("infra/other")
	d.Stop()
	if left, _ := filepath.Glob(filepath.Join(d.DataDir, "stacks", "*", "run", "*plan*")); len(left) > 0 {
		t.Fatalf("a stopped daemon left %q", left)
	}
	d.Start()
	d.Must("approve", app, "--plan", string(second))
	refused(t, d, []string{"approve", app, "--plan", string(second)}, "no plan that waits")
	w.expect("create a", "create other", "create more", "create c")
	if run := d.Runs(app)[0]; !run.Applied || run.Actor == "" || run.Trigger != stack.TriggerApprove {
		t.Fatalf("the approval was recorded as %+v", run)
	}
}

func TestProvidersAreStoredOnce(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		content := files{}
		for i := range 8 {
			content[fmt.Sprintf("s%d/driftless.hcl", i)] = ""
			content[fmt.Sprintf("s%d/main.tf", i)] = `resource "null_resource" "x" {}`
		}
		repo := rig.NewRepo(t)
		repo.Push(content)
		d := rig.NewDaemon(t, fmt.Sprintf("workers = 8\nengine {\ndefault = %q\ndirs = [%q]\ncli_config = %q\n}\nsource \"infra\" {\nurl = %q\n%s}",
			engine, rig.EngineDir(t), rig.CLIConfig(t), repo.Dir, rig.AutoFirstApply)).Start()
		d.Converge()
		var copies []string
		rig.Check(t, filepath.WalkDir(d.DataDir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), "terraform-provider-") {
				copies = append(copies, path)
			}
			return err
		}))
		if len(copies) > 1 {
			t.Fatalf("the provider is stored as %q", copies)
		}
	})
}

func TestRestartKeepsEverything(t *testing.T) {
	t.Parallel()
	const app, inits = "infra/app", "driftless_inits_total"
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": `resource "null_resource" "x" {}`})
	if d.Metric(inits) != 1 {
		t.Fatalf("the first run took %v inits", d.Metric(inits))
	}
	refused(t, d, []string{"serve"}, d.DataDir)
	history := d.Runs(app)

	d.Restart()
	if after := d.Runs(app); len(after) != len(history) || after[0].ID != history[0].ID {
		t.Fatalf("the history went from %+v to %+v", history, after)
	}
	repo.Push(files{"app/more.tf": `resource "null_resource" "y" {}`})
	d.Converge()
	if got := d.Metric(inits); got != 0 {
		t.Fatalf("a restart and a push took %v inits", got)
	}
	mentions(t, d.Must("logs", app, "--run", string(history[len(history)-1].ID)), "null_resource.x", "init with tofu")

	// With no daemon, commands serve themselves, and run only what they are asked to.
	d.Stop()
	repo.Push(files{"app/more.tf": `resource "null_resource" "y" {}` + "\n" + `output "o" { value = "alone" }`})
	d.Expect(app, stack.InSync, "")
	d.Converge(app)
	if got := d.Outputs(app)["o"]; got != "alone" {
		t.Fatalf("the output is %q", got)
	}
}

func TestPauseAndReload(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	d.Must("pause", app, "--reason", "an incident")
	repo.Push(files{"app/b.tf": w.thing("b")})
	d.Restart()
	syncTo(t, d, app, stack.Paused, "", "an incident", "resume")
	w.expect("create a")
	d.Must("resume", app)
	d.WaitFor(app, stack.InSync, "")
	w.expect("create a", "create b")

	// A change to the file is a reload. One with a fault changes nothing, however much of it is good.
	manual := rig.Infra{Repo: repo, Source: `defaults { apply = "manual" }`}.HCL(t)
	d.WriteConfig(manual + "wrokers = 2")
	rig.Eventually(t, "the refusal", func() bool { return strings.Contains(d.Status().ConfigError, "wrokers") })
	repo.Push(files{"app/c.tf": w.thing("c")})
	d.Converge()
	d.Reconfigure(manual)
	repo.Push(files{"app/d.tf": w.thing("d")})
	syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual)

	d.Must("pause", app, "--for", "1s")
	d.WaitFor(app, stack.NeedsApproval, stack.ReasonManual)
}

func TestDirectorySource(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), filepath.Join(t.TempDir(), "mes répertoires")
	rig.WriteFiles(t, dir, files{"é t é/driftless.hcl": "\ufeffapply = \"auto\"\r\n", "é t é/main.tf": w.thing("a")})
	d := rig.NewDaemon(t, fmt.Sprintf("source \"infra\" {\ndir = %q\npoll = \"1h\"\n%s}", dir, rig.AutoFirstApply)).Start()
	d.WaitFor("infra/é t é", stack.InSync, "")
	rig.WriteFiles(t, dir, files{"é t é/b.tf": w.thing("b")})
	rig.Eventually(t, "the edit to be applied", func() bool { return len(w.events()) == 2 })
	if entries, _ := os.ReadDir(filepath.Join(dir, "é t é")); len(entries) != 3 {
		t.Fatalf("a run wrote into the watched directory: %v", entries)
	}
}
