package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestLostStateBlocks(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app, far = "infra/app", "infra/far"
		w, backend := newWorld(t), newHTTPState(t)
		repo, d := converged(t, engine, files{
			"app/driftless.hcl": "", "app/main.tf": w.thing("a"), "far/driftless.hcl": backend.block(), "far/main.tf": w.thing("far"),
		})
		path := localState(d, app)
		older := rig.ReadFile(t, path)
		repo.Push(files{"app/b.tf": w.thing("b")})
		d.Converge(app)
		good := rig.ReadFile(t, path)

		foreign := regexp.MustCompile(`"lineage": ?"`).ReplaceAllString(good, `${0}x`)
		for loss, content := range map[string]string{"older": older, "another lineage": foreign} {
			rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
			syncTo(t, d, app, stack.Blocked, stack.ReasonStateLost, loss, "driftless restore", "accept-state")
		}
		rig.Check(t, os.Remove(path))
		syncTo(t, d, app, stack.Blocked, stack.ReasonStateLost, "is empty")
		backend.with(func(s *httpStateContent) { s.hidden = true })
		syncTo(t, d, far, stack.Blocked, stack.ReasonStateLost, "is empty")
		backend.with(func(s *httpStateContent) { s.hidden = false })
		d.Converge(far)

		d.Run("accept-state", app)
		d.Expect(app, stack.NeedsApproval, stack.ReasonRestored)
		w.expect("create a", "create b", "create far")
	})
}

func TestTwoStacksOnOneState(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w, backend := newWorld(t), newHTTPState(t)
		manifest := destroyOnDelete + "allow_destroy = [\"*\"]\n" + backend.block()
		second := files{"second/driftless.hcl": manifest, "second/main.tf": w.thing("second")}
		repo, d := converged(t, engine, files{"first/driftless.hcl": manifest, "first/main.tf": w.thing("first")})
		repo.Push(second)
		syncTo(t, d, "infra/second", stack.Blocked, stack.ReasonStateShared, "infra/first")
		repo.Remove("second")
		repo.Commit("remove the second")
		d.Converge()

		repo.Push(second)
		syncTo(t, d, "infra/second", stack.Blocked, stack.ReasonStateShared)
		repo.Remove("first")
		repo.Commit("remove the first")
		d.Sync()
		mentions(t, d.Expect("infra/second", stack.NeedsApproval, stack.ReasonRestored).Message, "approve")
		w.expect("create first")
	})
}

func TestRefusedWriteLosesNothing(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w, backend := newWorld(t), newHTTPState(t)
		code := w.thing("a")
		if engine == stack.Tofu { // Its unsaved state is encrypted too.
			code += `terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}`
		}
		repo, d := converged(t, engine, files{"app/driftless.hcl": backend.block(), "app/main.tf": code})
		backend.with(func(s *httpStateContent) { s.readOnly = true })
		repo.Push(files{"app/b.tf": w.thing("b")})
		syncTo(t, d, app, stack.Blocked, stack.ReasonStateUnsaved, "kept as a snapshot")
		if newest := d.Snapshots(app)[0]; newest.Cause != stack.CauseUnsaved || newest.Resources != 2 {
			t.Fatalf("the newest snapshot is %+v", newest)
		}

		backend.with(func(s *httpStateContent) { s.readOnly = false })
		d.Restart()
		if s := d.WaitFor(app, stack.InSync, ""); s.Resources != 2 || backend.with(nil).lock != "" {
			t.Fatalf("the stack is %+v, with the lock %q", s, backend.with(nil).lock)
		}
		w.expect("create a", "create b")
	})
}

func TestAnothersLockIsWaitedFor(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		const theirs = `{"ID":"their-lock","Operation":"OperationTypeApply","Who":"someone@elsewhere","Created":"2020-01-01T00:00:00Z"}`
		w, backend := newWorld(t), newHTTPState(t)
		repo, d := converged(t, engine, files{"app/driftless.hcl": backend.block(), "app/main.tf": w.thing("a")})
		lock := func(holder string) { backend.with(func(s *httpStateContent) { s.lock = holder }) }

		lock(theirs)
		repo.Push(files{"app/b.tf": w.thing("b"), "app/driftless.hcl": "apply = \"manual\"\n" + backend.block()})
		plan := syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual).Plan.ID
		d.Run("approve", app, "--plan", string(plan))
		syncTo(t, d, app, stack.Waiting, stack.ReasonLocked, "someone@elsewhere", "driftless unlock")
		refused(t, d, []string{"unlock", app}, "someone@elsewhere")
		if backend.with(nil).lock != theirs {
			t.Fatal("the lock was broken")
		}
		w.expect("create a")

		// The approval was not spent on an apply that never began.
		mentions(t, d.Must("unlock", app, "--yes"), "someone@elsewhere")
		d.WaitFor(app, stack.InSync, "")
		w.expect("create a", "create b")
	})
}

func TestExecRunsTheEngineBetweenSnapshots(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		_, d := converged(t, engine, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a") + w.thing("b")})
		if got := strings.Fields(d.Must("exec", app, "--", "state", "list")); len(got) != 2 {
			t.Fatalf("the state lists %q", got)
		}
		if code := d.Run("exec", app, "--", "state", "rm", "terraform_data.missing").Code; code == 0 {
			t.Fatal("the engine's failure was not passed on")
		}
		d.Must("exec", app, "--", "state", "rm", "terraform_data.a", "terraform_data.b")
		d.WaitFor(app, stack.NeedsApproval, stack.ReasonRestored)
		if all := d.Snapshots(app); all[0].Cause != stack.CauseAfterExec || all[0].Resources != 0 || all[1].Resources != 2 {
			t.Fatalf("the snapshots are %+v", all)
		}
		w.expect("create a", "create b")
	})
}
