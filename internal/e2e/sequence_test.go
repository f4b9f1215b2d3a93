package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// These are sequences of commits and commands in which the daemon's own bookkeeping decides, so one engine does.

const oldStack, newStack = "infra/old", "infra/new"

func moveOldToNew(repo *rig.Repo, d *rig.Daemon) {
	repo.Git("mv", "old", "new")
	repo.Commit("move")
	d.Sync()
}

func TestSequenceMovingAHeldStackPassesNoGate(t *testing.T) {
	t.Parallel()
	w, repo := newWorld(t), rig.NewRepo(t)
	repo.Push(files{"old/driftless.hcl": "", "old/main.tf": w.thing("x")})
	d := rig.Infra{Repo: repo, Engine: stack.Tofu}.Start(t)
	syncTo(t, d, oldStack, stack.NeedsApproval, stack.ReasonNew)
	moveOldToNew(repo, d)
	d.Expect(newStack, stack.NeedsApproval, stack.ReasonNew)
	w.expect()
}

func TestSequenceForgettingTheOldStackOfAMoveCopiesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": "", "old/main.tf": w.thing("x")})
	moveOldToNew(repo, d)
	d.Must("forget", oldStack)
	syncTo(t, d, newStack, stack.NeedsApproval, stack.ReasonNew, oldStack, "second copy")
	w.expect("create x")
}

func TestSequenceMovingTheStateByHandDestroysNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": destroyOnDelete, "old/main.tf": w.thing("x")})
	moveOldToNew(repo, d)
	d.Must("exec", newStack, "--", "state", "push", localState(d, oldStack))
	d.Sync()
	w.expect("create x")
	d.Expect(newStack, stack.InSync, "")
	syncTo(t, d, oldStack, stack.Waiting, stack.ReasonDependency, "copy of its state", "driftless forget")
}

func TestSequenceAPauseFollowsAMove(t *testing.T) {
	t.Parallel()
	w, backend := newWorld(t), newHTTPState(t)
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": backend.block(), "old/main.tf": w.thing("x")})
	d.Must("pause", oldStack, "--reason", "an incident")
	repo.Write(files{"old/more.tf": w.thing("more")})
	moveOldToNew(repo, d)
	w.expect("create x")
	mentions(t, d.Expect(newStack, stack.Paused, "").Message, "an incident")
}

func TestSequenceADestroyedStackStaysDownAndCanLeave(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"README.md": "stays", "old/driftless.hcl": "", "old/main.tf": w.thing("x")})
	d.Must("destroy", oldStack)
	d.Run("approve", oldStack, "--plan", string(d.Stack(oldStack).Plan.ID))
	d.Must("pause", "**", "--for", "1ms")
	syncTo(t, d, oldStack, stack.Paused, "", "destroyed")
	repo.Remove("old")
	repo.Commit("remove")
	d.Sync()
	expectGone(t, d, oldStack)
	w.expect("create x", "destroy x")
}

func TestSequenceSyncAdoptsTheDestroyOfARemovedStack(t *testing.T) {
	t.Parallel()
	w, gate := newWorld(t), filepath.Join(t.TempDir(), "go")
	wait := fmt.Sprintf("provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"until test -e '%s'; do sleep 0.1; done\"\n}", gate)
	repo, d := converged(t, stack.Tofu, files{"README.md": "stays", "old/driftless.hcl": destroyOnDelete, "old/main.tf": w.thing("x", wait)})
	repo.Remove("old")
	repo.Commit("remove")
	d.Must("sync", "--no-wait")
	rig.Eventually(t, "the destroy to be under way", func() bool { return len(w.events()) == 2 })
	d.Kill()
	rig.Check(t, os.WriteFile(gate, nil, 0o600))
	d.Must("sync")
	expectGone(t, d, oldStack)
}

func TestSequenceRevertingAFailedApplyIsNoDrift(t *testing.T) {
	t.Parallel()
	code := func(input string) string {
		return fmt.Sprintf("resource \"terraform_data\" \"x\" { input = %q }\noutput \"x\" { value = terraform_data.x.output }\n", input)
	}
	manifest := "drift { ignore = [\"terraform_data.x\"] }\n" + `hook "after_apply" { command = ["grep", "-q", "good", "main.tf"] }`
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": manifest, "old/main.tf": code("good")})
	repo.Push(files{"old/main.tf": code("bad")})
	syncTo(t, d, oldStack, stack.Failed, stack.ReasonHook)
	repo.Push(files{"old/main.tf": code("good")})
	d.Converge()
	if got := d.Outputs(oldStack)["x"]; got != "good" {
		t.Fatalf("the revert left %q", got)
	}
}

func TestSequenceANewerSnapshotSupersedesTheReviewedPlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": "", "old/main.tf": w.thing("x")})
	repo.Push(files{"old/main.tf": w.thing("y")})
	held := syncTo(t, d, oldStack, stack.NeedsApproval, stack.ReasonDestructive)
	state := localState(d, oldStack)
	rig.Check(t, os.WriteFile(state, []byte(strings.Replace(rig.ReadFile(t, state), `"serial":`, `"serial":100,"was":`, 1)), 0o600))
	d.Must("snapshots", "take")
	refused(t, d, []string{"approve", oldStack, "--plan", string(held.Plan.ID)}, "superseded")
	d.Expect(oldStack, stack.NeedsApproval, stack.ReasonDestructive)
}

func TestSequenceARemovedStackThatOnlyReportsNamesItsWayOut(t *testing.T) {
	t.Parallel()
	repo, d := converged(t, stack.Tofu, files{"README.md": "stays", "old/driftless.hcl": "", "old/main.tf": newWorld(t).thing("x")})
	repo.Push(files{"old/driftless.hcl": `apply = "never"`})
	d.Sync()
	repo.Remove("old")
	repo.Commit("remove")
	syncTo(t, d, oldStack, stack.Drifted, stack.ReasonReportOnly, "driftless forget")
}

func TestSequenceASiblingIsNotTakenForAMove(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"old/driftless.hcl": "", "old/main.tf": w.thing("x")})
	repo.Push(files{"sibling/driftless.hcl": `apply = "never"`, "sibling/main.tf": w.thing("x")})
	syncTo(t, d, "infra/sibling", stack.Drifted, stack.ReasonReportOnly)
	moveOldToNew(repo, d)
	d.Expect("infra/sibling", stack.Drifted, stack.ReasonReportOnly)
	d.Expect(newStack, stack.NeedsApproval, stack.ReasonMoved)
	mentions(t, d.Expect(oldStack, stack.Waiting, stack.ReasonDependency).Message, "driftless status "+newStack)
	d.Approve(newStack)
	w.expect("create x")
}

func TestSequenceAPauseIsInTheHistoryAndHidesNoLog(t *testing.T) {
	t.Parallel()
	_, d := converged(t, stack.Tofu, files{"old/driftless.hcl": "", "old/main.tf": `output "x" { value = 1 }`})
	log := d.Must("logs", oldStack)
	d.Must("pause", oldStack, "--reason", "an incident")
	if now := d.Must("logs", oldStack); now != log || log == "" {
		t.Errorf("the log was %q, and is %q", log, now)
	}
	d.Restart()
	d.Must("resume", oldStack)
	var told []string
	for _, run := range d.Runs(oldStack) {
		if run.Trigger == stack.TriggerCommand && run.Actor != "" {
			told = append(told, run.Message)
		}
	}
	if got := strings.Join(told, ", "); got != "resume, pause: an incident" {
		t.Errorf("the history has %q", got)
	}
}

func TestSequenceAcceptingTheLossOfARemovedStackDropsIt(t *testing.T) {
	t.Parallel()
	repo, d := converged(t, stack.Tofu, files{"README.md": "stays", "old/driftless.hcl": "", "old/main.tf": newWorld(t).thing("x")})
	rig.Check(t, os.Remove(localState(d, oldStack)))
	repo.Remove("old")
	repo.Commit("remove")
	syncTo(t, d, oldStack, stack.Blocked, stack.ReasonStateLost)
	d.Must("accept-state", oldStack)
	expectGone(t, d, oldStack)
}
