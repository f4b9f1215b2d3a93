package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"driftless/daemon/api"
	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/internal/state"
	"driftless/planner/runner"
)

// Restoration is a state to bring back.
type Restoration struct {
	// File holds the state, in plain. From describes it if it came from a snapshot.
	File string
	From stack.Snapshot
	// IfLost leaves alone a backend that holds this state or a later one.
	IfLost bool
	DryRun bool
}

// ErrIntact says that a restore with IfLost found nothing to do.
var ErrIntact = errors.New("the backend holds this state or a later one")

// Restore writes a state to the stack's backend, after a snapshot of what it replaces.
func (t *Turn) Restore(ctx context.Context, r Restoration) (api.Restored, error) {
	outcome := api.Restored{Stack: t.ID, Snapshot: r.From.ID}
	err := t.restore(ctx, r, &outcome)
	if r.DryRun || errors.Is(err, ErrIntact) {
		return outcome, errors.Join(err, t.tidy())
	}
	what := "restore a state from a file"
	if r.From.ID != "" {
		what = "restore snapshot " + string(r.From.ID)
	}
	return outcome, t.done(what, err)
}

func (t *Turn) restore(ctx context.Context, r Restoration, outcome *api.Restored) error {
	wanted, err := state.ReadFile(r.File)
	switch {
	case err != nil:
		return err
	case wanted.Encrypted:
		return state.ErrEncrypted
	case !wanted.Exists():
		return errors.New("the file holds no state")
	}
	g, err := t.reach(ctx)
	if err != nil {
		return err
	}
	present, err := t.pullOwn(ctx, g)
	damaged := err != nil && t.damagedLocally(present)
	if damaged {
		present.State, err = &state.Summary{}, os.RemoveAll(g.req.Path(runner.StateFile))
	}
	if err != nil {
		return err
	}
	if r.IfLost && present.State.Lineage == wanted.Lineage && present.State.Serial >= wanted.Serial {
		t.Ledger.Memory = t.Ledger.Memory.Protect(r.From.Protected)
		return errors.Join(ErrIntact, t.save())
	}
	if outcome.Changes, err = state.Diff(g.req.Path(runner.StateFile), r.File); err != nil || r.DryRun {
		return err
	}

	t.Ledger.Sealed = present.Setup.Sealed
	if damaged { // The engine writes over no file that it cannot read, and no snapshot can hold it.
		err = os.Rename(present.Setup.LocalState, fmt.Sprintf("%s.damaged-%d", present.Setup.LocalState, time.Now().Unix()))
	} else {
		err = t.keep(stack.CauseBeforeRestore)
	}
	if err != nil {
		return err
	}
	// One serial on from the backend's, the push is refused if anyone has written in between.
	serial := max(wanted.Serial, present.State.Serial+1)
	if err := durable.Write(g.req.Path(runner.PushFile), func(w io.Writer) error {
		return state.Restamp(r.File, w, wanted.Lineage, serial)
	}); err != nil {
		return err
	}
	t.Ledger.Memory = t.Ledger.Memory.Protect(r.From.Protected).Declare(present.Setup.Declared)
	if r.From.Commit != "" {
		t.Ledger.AppliedCommit = r.From.Commit
	}
	req := g.req
	req.Force, req.HookEnv = present.State.Exists() && present.State.Lineage != wanted.Lineage, present.HookEnv
	// Whatever comes of the push, no plan is applied unasked on what it leaves.
	t.Ledger.Memory.Restored = true
	if err := t.save(); err != nil {
		return err
	}
	if err := t.writeState(ctx, g, req, stack.CauseAfterRestore); err != nil {
		return err
	}
	outcome.Written = true
	return t.stateReplaced()
}

// damagedLocally reports whether a pull failed because the state is a local file that is no state.
func (t *Turn) damagedLocally(pulled runner.Result) bool {
	if pulled.Failure == nil || pulled.Setup == nil || pulled.Setup.LocalState == "" {
		return false
	}
	file, err := os.Open(pulled.Setup.LocalState)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = state.Read(file)
	return err != nil
}
