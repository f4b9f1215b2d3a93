package reconcile

import (
	"context"
	"errors"
	"slices"

	"driftless/internal/stack"
	"driftless/planner/gate"
)

var errUnreadable = errors.New("the newest cannot be read: set identity in the backups block, or see `driftless snapshots verify`")

// recall asks the snapshots about a stack of which the record knows no state. After the loss of a
// data directory, they are all that keeps its resources from being created again, and all that
// remembers a protection whose block has left the code.
func (t *Turn) recall(ctx context.Context, f gate.Facts) error {
	err := t.askSnapshots(ctx)
	if err == nil {
		return nil
	}
	id := t.ID.ShellWord()
	switch {
	case t.Ledger.Memory.Loss(f.State) != "": // The gate blocks it.
		return nil
	case f.Plan.Summary().Destroy > 0:
		return halted(stack.Waiting, stack.ReasonBackups,
			"the plan destroys resources, and the snapshots cannot be asked whether those are protected: %v; "+
				"driftless keeps trying, and `driftless accept-state %s` goes on without them", err, id).retried()
	case f.State.Resources == 0 && !t.Tracking.Fresh && !errors.Is(err, errUnreadable):
		return halted(stack.Waiting, stack.ReasonBackups,
			"the state is empty, and the backups cannot be asked whether snapshots of it exist: %v; "+
				"driftless keeps trying, and if the stack is new `driftless accept-state %s` says so", err, id).retried()
	}
	// The code declares all that the state holds, so it also says what is protected.
	t.logf("going on without the snapshots: %v", err)
	t.Ledger.Recalled = f.State.Resources > 0
	return nil
}

// askSnapshots fills the memory with as much as the newest snapshot tells, until it has told all.
func (t *Turn) askSnapshots(ctx context.Context) error {
	memory := &t.Ledger.Memory
	if t.Ledger.Recalled || memory.Applied {
		return nil
	}
	snap, known, err := t.Backups.Known(ctx, t.ID)
	if err != nil || !known {
		t.Ledger.Recalled = err == nil
		return err
	}
	*memory = memory.Protect(snap.Protected)
	memory.Seen = snap.State()
	// A person's choice of state, a destroy included, was to be followed by a person's word.
	chosen := []stack.SnapshotCause{stack.CauseAfterRestore, stack.CauseAccepted, stack.CauseAfterExec}
	if !t.Tracking.Fresh && (snap.Resources == 0 || slices.Contains(chosen, snap.Cause)) {
		memory.Restored = true
	}
	if snap.Checksum == "" {
		return errUnreadable
	}
	t.Ledger.Recalled = true
	return nil
}
