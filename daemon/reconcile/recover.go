package reconcile

import (
	"context"
	"errors"
	"os"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/internal/state"
	"driftless/planner/backend"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// recover finishes what an earlier apply left undone: its lock, a state that it could not save,
// and the reading of the one that it did. No plan is made until all of that is.
func (t *Turn) recover(ctx context.Context) error {
	if t.Ledger.Dead == nil && !t.Ledger.Unread && !t.hasUnsaved() {
		return nil
	}
	t.ran = true
	g, err := t.lastGood(ctx, gate.Reconcile)
	if err != nil {
		return err
	}
	if err := t.mendCutState(ctx); err != nil {
		return err
	}
	unsaved := t.hasUnsaved()
	if unsaved {
		err = t.keepUnsaved(ctx, g.req)
	}
	if err == nil {
		err = t.releaseOwnLock(ctx, g.req)
	}
	if err == nil {
		err = t.readBack(ctx, g.req, unsaved)
	}
	if err != nil && t.hasUnsaved() {
		return halted(stack.Blocked, stack.ReasonStateUnsaved,
			"the engine could not save the state of the last apply, so it is kept as a snapshot and pushed when the backend takes it: %v; "+
				"to write it regardless run `driftless restore %s`, and to give it up `driftless accept-state %[2]s`", err, t.ID.ShellWord()).retried()
	}
	return err
}

// mendCutState deals with an engine that was killed while it rewrote a local state in place. The
// snapshot from before the apply becomes the state to push, and the apply's suspects cover what
// that lacks.
func (t *Turn) mendCutState(ctx context.Context) error {
	l := t.Ledger
	if l.Dead == nil || !l.Unread || l.LocalState == "" || t.hasUnsaved() {
		return nil
	}
	// A state that is missing was not cut short, and is for the gates to judge.
	if info, err := os.Stat(l.LocalState); err != nil || info.Size() > 0 && !state.Damaged(l.LocalState) {
		return nil //nolint:nilerr // As above.
	}
	if seen := l.Memory.Seen; seen.Exists() {
		snap, found, err := t.Backups.Newest(t.ID)
		if err != nil || !found || snap.State() != seen {
			return err
		}
		t.logf("the killed engine left its state cut short, so snapshot %s is put back", snap.ID)
		if _, err := t.Backups.Extract(ctx, t.ID, snap.ID, t.handle().Path(runner.UnsavedFile)); err != nil {
			return err
		}
	}
	return os.Rename(l.LocalState, l.LocalState+".cut")
}

func (t *Turn) hasUnsaved() bool {
	_, err := os.Stat(t.handle().Path(runner.UnsavedFile))
	return err == nil
}

// keepUnsaved snapshots the unsaved state, and leaves it in plain as the file to push.
func (t *Turn) keepUnsaved(ctx context.Context, req runner.Request) error {
	plain := req.Path(runner.UnsavedFile)
	summary, err := state.ReadFile(plain)
	if err != nil {
		return err
	}
	if summary.Encrypted { // Only the engine has the key, so it is shown the file as a backend.
		req.Spec.Backend, req.Spec.BackendFiles, req.Spec.Workspace = backend.File(plain), nil, ""
		if err := t.launch(ctx, req, runner.OpPull).Err(); err != nil {
			return err
		}
		plain = req.Path(runner.StateFile)
	}
	if _, _, err := t.snapshot(stack.CauseUnsaved, plain); err != nil {
		return err
	}
	return durable.Copy(plain, req.Path(runner.PushFile))
}

// releaseOwnLock releases a lock only if it is proven to be the dead apply's.
func (t *Turn) releaseOwnLock(ctx context.Context, req runner.Request) error {
	// The lock of a local state ends with its process.
	if req.Dead = t.Ledger.Dead; req.Dead != nil && t.Ledger.LocalState == "" {
		if err := t.launch(ctx, req, runner.OpUnlock).Err(); err != nil {
			return err
		}
	}
	t.Ledger.Dead = nil
	return nil
}

// readBack reads the state that the last apply left, having pushed it first if it was unsaved.
func (t *Turn) readBack(ctx context.Context, req runner.Request, unsaved bool) error {
	op := runner.OpPull
	if unsaved {
		op = runner.OpPush
	}
	result := t.launch(ctx, req, op)
	if result.Failure != nil {
		return result.Failure
	}
	if unsaved {
		if err := os.Remove(req.Path(runner.UnsavedFile)); err != nil {
			return err
		}
	}
	err := t.seeOwnWork(result)
	if t.hasUnsaved() { // The runner was killed, and only now was the engine's file found.
		return errors.Join(err, errors.New("it has just been found"))
	}
	return err
}

// seeOwnWork remembers and snapshots the state that the stack's own apply left. Unlike any other,
// it may be empty; it must still follow from the one before.
func (t *Turn) seeOwnWork(result runner.Result) error {
	now, seen := result.State, t.Ledger.Memory.Seen
	t.Ledger.Unread = false
	follows := now.Exists() && (!seen.Exists() || now.Lineage == seen.Lineage && now.Serial >= seen.Serial)
	if loss := t.Ledger.Memory.Loss(now.State); loss != "" && !follows {
		return &halt{Condition: gate.Lost(t.ID, result.Setup.Location, loss)}
	}
	t.see(result.Setup, *now)
	if err := t.keep(stack.CauseAfterApply); err != nil {
		t.Ledger.Unread = true
		return err
	}
	return nil
}
