package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"syscall"
	"time"

	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// errDeferred ends a run that may not start its apply now. It leaves the stack due for another.
var errDeferred = errors.New("the apply was not started, for the stack is paused or the daemon is stopping")

// apply snapshots the state, checks that it is the one planned from, and applies the saved plan.
func (t *Turn) apply(ctx context.Context, p *Proposal) error {
	if !t.Fleet.MayApply(t) {
		return errDeferred
	}
	req := p.request()
	if err := t.needRoom(); err != nil {
		return err
	}
	before := t.launch(ctx, req, runner.OpPull)
	if before.Failure != nil {
		return before.Failure
	}
	if now, planned := before.State, p.facts.State; now.Lineage != planned.Lineage || now.Serial != planned.Serial {
		return errReplan
	}
	if err := t.keep(stack.CauseBeforeApply); err != nil {
		return failed(stack.ReasonPlan, "the apply was not started: %v", err)
	}

	own := t.Ledger.Memory.Tainted
	t.Ledger.Applying = &store.Apply{
		Run: t.Run, Intent: p.intent, Passed: p.facts.Passed(), Creates: gate.Creates(p.facts.Plan),
		Foreign: slices.DeleteFunc(before.State.Tainted, func(a stack.Address) bool { return slices.Contains(own, a) }),
	}
	if p.facts.Approved != "" {
		t.Ledger.Approval = &store.Approval{Plan: p.facts.Approved, Actor: t.Run.Actor}
	}
	t.Ledger.Condition = stack.Condition{Status: stack.Pending}
	if err := t.Fleet.Save(t, store.Change{Run: &t.Run, Plan: t.plan}); err != nil {
		t.Ledger.Applying, t.Ledger.Approval = nil, nil
		return failed(stack.ReasonPlan, "the apply was not started, for it could not be recorded: %v", err)
	}
	t.Fleet.Show(t, stack.Applying)
	return t.conclude(ctx, t.launch(ctx, req, runner.OpApply))
}

// Adopt waits for the apply that an earlier daemon started, and records it as that daemon would have.
func (t *Turn) Adopt(ctx context.Context) {
	t.Run, t.ran = t.Ledger.Applying.Run, true
	t.Fleet.Show(t, stack.Applying)
	t.logf("a new daemon has adopted the apply")
	result := t.Launcher.Adopt(ctx, t.handle())
	t.measure(runner.OpApply, result)
	t.finish(ctx, t.conclude(ctx, result))
}

// conclude records an apply, however it ended.
func (t *Turn) conclude(ctx context.Context, result runner.Result) error {
	apply, approval := t.Ledger.Applying, t.Ledger.Approval
	t.Ledger.Applying, t.Ledger.Approval = nil, nil
	if lock := result.Lock; lock != nil {
		t.Ledger.Approval = approval
		return t.lockedOut(*lock)
	}
	progress := result.Apply
	if progress == nil {
		return result.Failure
	}
	t.Ledger.Memory, t.Ledger.Unread = apply.Passed, true
	if t.Ledger.Inputs != t.Ledger.Settled { // Going back to the settled inputs is now a change, and no drift.
		t.Ledger.Settled = ""
	}
	t.Run.Applied = progress.Done
	if progress.Done {
		t.Ledger.Memory, t.Ledger.AppliedCommit = t.Ledger.Memory.Finished(result.Setup.Declared), t.Run.Commit
		t.Ledger.Unverified = apply.Intent == gate.Reconcile
		// Until the state has been read, what the apply made is known to be in it.
		t.Ledger.Memory.Seen.Resources = max(t.Ledger.Memory.Seen.Resources, len(apply.Creates))
	}
	if progress.Killed || t.hasUnsaved() {
		t.Ledger.Dead = &progress.Claim
	}
	if progress.Killed {
		t.Ledger.Memory.Suspects = suspects(progress, apply.Creates)
	}
	if t.hasUnsaved() {
		if err := t.recover(ctx); err != nil {
			return err
		}
	} else if result.State != nil && !progress.Killed {
		t.Ledger.Memory.Tainted = slices.DeleteFunc(slices.Clone(result.State.Tainted), func(a stack.Address) bool { return slices.Contains(apply.Foreign, a) })
		if err := t.seeOwnWork(result); err != nil {
			return err
		}
	}
	if result.Failure != nil {
		return &applyFailure{Failure: result.Failure, killed: progress.Killed, done: progress.Done}
	}
	if apply.Intent != gate.Reconcile {
		t.Run.Result = stack.ResultDestroyed
	}
	return t.arrive(ctx, apply.Intent)
}

// applyFailure is the failure of an apply whose engine had started.
type applyFailure struct {
	*runner.Failure
	killed, done bool
}

func (f *applyFailure) Unwrap() error { return f.Failure }

func (t *Turn) lockedOut(lock stack.Lock) error {
	holder := lock.Who
	if !lock.Created.IsZero() { // HCP Terraform and pg tell no time, and pg no ID.
		holder += " since " + lock.Created.UTC().Format(time.RFC3339)
	}
	if lock.ID != "" {
		holder += " (lock " + lock.ID + ")"
	}
	return halted(stack.Waiting, stack.ReasonLocked,
		"the state is locked by %s; driftless waits for it, and if its holder is gone `driftless unlock %s` releases it", holder, t.ID.ShellWord()).retried()
}

func suspects(progress *runner.Progress, planned []stack.Address) map[stack.Address]string {
	all := map[stack.Address]string{}
	if progress.Unwatched {
		for _, address := range planned {
			all[address] = ""
		}
	}
	maps.Copy(all, progress.Creating)
	return all
}

// minRoom is the free space below which nothing writes state. The engine rewrites a local state
// in place, and a full disk would cut it short.
const minRoom = 64 << 20

func (t *Turn) needRoom() error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(string(t.Site.Layout), &disk); err != nil {
		return err
	}
	need := uint64(minRoom)
	if newest, found, _ := t.Backups.Newest(t.ID); found {
		need += 5 * uint64(newest.Size) // The state, its backup, the copy that is read, and snapshots.
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < need {
		return failed(stack.ReasonPlan,
			"the disk is full, so nothing is applied: %s has %d MiB of space free and an apply needs %d MiB", t.Site.Layout, free>>20, need>>20)
	}
	return nil
}
