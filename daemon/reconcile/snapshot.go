package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"driftless/internal/stack"
	"driftless/internal/state"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// see remembers a state as the stack's own.
func (t *Turn) see(setup *runner.Setup, found state.Summary) {
	l := &t.Ledger
	l.Memory = l.Memory.See(setup.Location, found.State, found.Addresses, setup.Declared)
	l.LocalState, l.Sealed, l.Outputs = setup.LocalState, setup.Sealed, found.Outputs
	l.Blocks = make([]stack.Address, len(found.Addresses))
	for i, address := range found.Addresses {
		l.Blocks[i] = address.Block()
	}
	slices.Sort(l.Blocks)
	l.Blocks = slices.Clone(slices.Compact(l.Blocks))
}

// keep snapshots the state that the runner has just read.
func (t *Turn) keep(cause stack.SnapshotCause) error {
	_, _, err := t.snapshot(cause, t.handle().Path(runner.StateFile))
	return err
}

// keepFound snapshots a state that a person is about to change, which need not be the one last seen.
func (t *Turn) keepFound(cause stack.SnapshotCause, pulled runner.Result) error {
	if t.Ledger.Memory.Loss(pulled.State.State) != "" {
		cause = stack.CauseSuspect
	}
	meta := t.describe(cause)
	meta.Location, meta.Sealed = pulled.Setup.Location, pulled.Setup.Sealed
	_, _, err := t.store(meta, t.handle().Path(runner.StateFile))
	return err
}

func (t *Turn) describe(cause stack.SnapshotCause) stack.Snapshot {
	l := &t.Ledger
	return stack.Snapshot{
		Stack: t.ID, Cause: cause, Commit: l.AppliedCommit, Engine: l.Engine,
		Location: l.Memory.Location, Protected: l.Memory.Protected, Sealed: l.Sealed,
	}
}

func (t *Turn) snapshot(cause stack.SnapshotCause, file string) (stack.Snapshot, bool, error) {
	return t.store(t.describe(cause), file)
}

func (t *Turn) store(meta stack.Snapshot, file string) (stack.Snapshot, bool, error) {
	snap, stored, err := t.Backups.Save(meta, file)
	t.Metrics.Snapshot(meta.Cause, stored, err)
	if err != nil {
		return snap, false, fmt.Errorf("snapshot the state: %w", err)
	}
	return snap, stored, nil
}

// Snapshot copies the stack's state as the backend has it now, whatever has become of its code.
// A state that looks lost is not copied: it would take the place of the last good snapshot.
func (t *Turn) Snapshot(ctx context.Context, cause stack.SnapshotCause) (snap stack.Snapshot, stored bool, err error) {
	defer t.tidy() //nolint:errcheck // The next turn tries again.
	if t.Ledger.Good == nil || t.hasUnsaved() {
		return snap, false, nil
	}
	file, now, err := t.readState(ctx)
	if err != nil {
		t.Metrics.Snapshot(cause, false, err)
		return snap, false, err
	}
	memory := &t.Ledger.Memory
	// Another stack may have made this state since, at another address of its server.
	if now.Lineage != memory.Seen.Lineage && t.Fleet.Claim(t.ID, memory.Location, now.Lineage) != "" {
		return snap, false, nil
	}
	if loss := memory.Loss(now); loss != "" {
		lost := &halt{Condition: gate.Lost(t.ID, memory.Location, loss)}
		t.Metrics.Snapshot(cause, false, lost)
		if t.Ledger.Reason == stack.ReasonStateLost {
			return snap, false, lost
		}
		t.Ledger.Wanted = "" // A run is due, to say so.
		return snap, false, errors.Join(lost, t.save())
	}
	if snap, stored, err = t.snapshot(cause, file); err != nil || now == memory.Seen {
		return snap, stored, err
	}
	memory.Seen = now
	return snap, stored, t.save()
}

// readState returns a file that holds the stack's state. A plain local one needs no engine.
func (t *Turn) readState(ctx context.Context) (file string, now stack.State, err error) {
	if t.Ledger.LocalState != "" && !t.Ledger.Sealed {
		if summary, err := state.ReadFile(t.Ledger.LocalState); !summary.Encrypted {
			return t.Ledger.LocalState, summary.State, err
		}
	}
	g, err := t.lastGood(ctx, gate.Reconcile)
	if err != nil {
		return "", now, err
	}
	result := t.launch(ctx, g.req, runner.OpPull)
	if result.Failure != nil {
		return "", now, result.Failure
	}
	// A credential set can turn encryption on with no new plan.
	t.Ledger.Sealed = result.Setup.Sealed
	return g.req.Path(runner.StateFile), result.State.State, nil
}
