package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// slowApply is a stack whose next apply stops, having made its thing, until it is let go.
type slowApply struct {
	world
	backend *httpState
	repo    *rig.Repo
	d       *rig.Daemon
	gate    string
}

const slow = "infra/slow"

func startSlowApply(t *testing.T, engine stack.Engine, manifest string) slowApply {
	t.Helper()
	s := slowApply{world: newWorld(t), backend: newHTTPState(t), gate: filepath.Join(t.TempDir(), "go")}
	s.repo, s.d = converged(t, engine, files{"slow/driftless.hcl": s.backend.block(), "slow/main.tf": s.thing("first")})
	wait := fmt.Sprintf(`provisioner "local-exec" { command = "until test -e '%s'; do sleep 0.1; done" }`, s.gate)
	s.repo.Push(files{"slow/next.tf": s.thing("next", wait), "slow/driftless.hcl": manifest + "\n" + s.backend.block()})
	s.d.Must("sync", "--no-wait")
	rig.Eventually(t, "the apply to be under way", func() bool { return len(s.events()) == 2 })
	return s
}

func (s slowApply) letGo() { rig.Check(s.t, os.WriteFile(s.gate, nil, 0o600)) }

func (s slowApply) expectClean() {
	s.t.Helper()
	rig.Eventually(s.t, "every process of the run to end", func() bool { return len(s.d.Workers()) == 0 })
	if lock := s.backend.with(nil).lock; lock != "" {
		s.t.Fatalf("the lock is still held: %s", lock)
	}
}

func (s slowApply) expectAppliedOnce() {
	s.t.Helper()
	s.d.WaitFor(slow, stack.InSync, "")
	s.expect("create first", "create next")
	runs := slices.DeleteFunc(s.d.Runs(slow), func(r stack.Run) bool { return r.Result == stack.ResultNoChanges })
	if len(runs) != 2 || runs[0].Result != stack.ResultApplied || s.d.Stack(slow).Resources != 2 {
		s.t.Fatalf("the runs are %+v", runs)
	}
	s.expectClean()
}

func isRunner(w rig.Worker) bool { return len(w.Args) > 1 && w.Args[1] == "runner" }

func isEngine(w rig.Worker) bool {
	return len(w.Args) > 1 && slices.Contains(rig.Engines(), stack.Engine(filepath.Base(w.Args[0])))
}

// killWorker kills the first of the daemon's own processes that fits, and reports whether there was one.
func killWorker(d *rig.Daemon, fits func(rig.Worker) bool) bool {
	workers := d.Workers()
	at := slices.IndexFunc(workers, fits)
	return at >= 0 && syscall.Kill(workers[at].PID, syscall.SIGKILL) == nil
}

func TestApplyOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		s := startSlowApply(t, engine, "")
		s.d.Kill()
		s.d.Start().WaitUntil(slow, "be adopted", func(s rig.Stack) bool { return s.Activity == stack.Applying })
		// The second daemon dies too, and the apply ends with none running.
		s.d.Kill()
		s.letGo()
		s.expectClean()
		s.d.Start()
		s.expectAppliedOnce()
	})
}

func TestTermDrains(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		s := startSlowApply(t, engine, "")
		s.d.Signal(syscall.SIGTERM)
		rig.Eventually(t, "the daemon to be unready", func() bool { return rig.Request(t, "GET", s.d.URL+"/readyz", nil, "").Code == 503 })
		s.letGo()
		if code := s.d.Process().Wait(); code != 0 {
			t.Fatalf("the daemon exited with %d", code)
		}
		s.expectAppliedOnce()
	})
}

func TestTermLetsARestoreAnswer(t *testing.T) {
	t.Parallel()
	backend := newHTTPState(t)
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": backend.block(), "app/main.tf": newWorld(t).thing("x")})
	var writing atomic.Bool
	held, release := context.WithCancel(t.Context())
	defer release()
	backend.with(func(c *httpStateContent) { c.state, c.beforeWrite = "", func() { writing.Store(true); <-held.Done() } })
	restore := rig.Background(t, d.Command("restore", "infra/app", "--yes"))
	restore.Await("the write to begin", writing.Load)
	d.Signal(syscall.SIGTERM)
	d.Process().Await("the daemon to wait", func() bool { return strings.Contains(d.Log(), "waiting for applies") })
	if got := d.Stack("infra/app").Activity; got != stack.Applying {
		t.Errorf("the stack is %q", got)
	}
	release()
	if code := restore.Wait(); code != 0 || d.Process().Wait() != 0 {
		t.Fatalf("the restore ended with %d: %s", code, restore.Log())
	}
	mentions(t, backend.with(nil).state, `"x"`)
}

func TestCancelSavesStateAndStays(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		s := startSlowApply(t, engine, `drift { every = "1s" }`)
		s.d.Must("cancel", slow)
		s.d.Restart()
		s.d.Expect(slow, stack.Failed, stack.ReasonCancelled)
		s.expectClean()
		if status := s.d.Must("status", slow, "--json"); strings.Contains(status, "next_check") {
			t.Fatalf("a cancelled stack has a run ahead: %s", status)
		}
		mentions(t, s.backend.with(nil).state, `"next"`)
		s.expect("create first", "create next")
		s.letGo()
		s.d.Converge()
	})
}

func TestTimeoutEndsARun(t *testing.T) {
	t.Parallel()
	repo := rig.NewRepo(t)
	repo.Push(files{"app/driftless.hcl": `timeout = "1ms"`, "app/main.tf": `resource "terraform_data" "x" {}`})
	syncTo(t, rig.Infra{Repo: repo}.Daemon(t), "infra/app", stack.Failed, stack.ReasonTimeout, "1ms")
}

func TestStateCutShortByAKillIsPutBack(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		repo, d := converged(t, engine, files{"app/driftless.hcl": "", "app/main.tf": w.thing("first")})
		for name, rest := range map[string]string{"emptied": "", "halved": "{"} {
			// The provisioner stops the engine, leaves the file as a write in place would, and kills it.
			cut := fmt.Sprintf(`provisioner "local-exec" { command = "kill -STOP $PPID; printf '%s' > '%s'; kill -KILL $PPID" }`, rest, localState(d, app))
			before := d.Stack(app).Resources
			repo.Push(files{"app/" + name + ".tf": w.thing(name, cut)})
			if s := syncTo(t, d, app, stack.NeedsApproval, stack.ReasonInterrupted, name); s.Resources != before || s.Plan.Add != 1 {
				t.Fatalf("a state that was %s gives %+v, with the plan %+v", name, s, s.Plan)
			}
			repo.Push(files{"app/" + name + ".tf": w.thing(name)})
			d.Sync()
			d.Approve(app)
		}
	})
}

func TestKilledApplyIsNotRepeatedUnasked(t *testing.T) {
	t.Parallel()
	for victim, fits := range map[string]func(rig.Worker) bool{"engine": isEngine, "runner": isRunner} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
				s := startSlowApply(t, engine, "")
				if !killWorker(s.d, fits) {
					t.Fatalf("no %s among %+v", victim, s.d.Workers())
				}
				mentions(t, s.d.WaitFor(slow, stack.NeedsApproval, stack.ReasonInterrupted).Message, "terraform_data.next")
				s.expectClean()
				s.expect("create first", "create next")
				s.letGo()
				s.d.Approve(slow)
			})
		})
	}
}

func TestPlanStillWaitsAfterACheckIsCutShort(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	signals, repo := t.TempDir(), rig.NewRepo(t)
	repo.Push(files{"app/main.tf": `resource "terraform_data" "x" {}`, "app/driftless.hcl": fmt.Sprintf(`drift { every = "1s" }
hook "before_plan" { command = ["sh", "-c", "cd '%s'; if test -e hang; then touch hung; sleep 600; fi"] }`, signals)})
	d := rig.Infra{Repo: repo}.Start(t)
	d.WaitFor(app, stack.NeedsApproval, stack.ReasonNew)
	rig.WriteFiles(t, signals, files{"hang": ""})
	rig.Eventually(t, "a check to hang", func() bool { return rig.Exists(filepath.Join(signals, "hung")) })
	d.Stop()
	rig.Check(t, os.Remove(filepath.Join(signals, "hang")))
	d.Approve(app)
}
