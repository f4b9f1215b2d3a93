package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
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
	intact := errors.Is(err, ErrIntact)
	if r.DryRun || intact {
		if err != nil && !intact {
			err = api.Errorf(api.CodeConflict, "%s", t.Secrets.Text(err.Error()))
		}
		// It is no run, so nothing else would remove its log.
		return outcome, errors.Join(err, t.tidy(), os.RemoveAll(t.logPath()))
	}
	what := "restore a state from a file"
	if r.From.ID != "" {
		what = "restore snapshot " + string(r.From.ID)
	}
	return outcome, t.done(what, err)
}

func (t *Turn) restore(ctx context.Context, r Restoration, outcome *api.Restored) error {
	wanted, err := readWanted(r.File)
	if err != nil {
		return err
	}
	g, err := t.reach(ctx)
	if err != nil {
		return err
	}
	present, err := t.pullOwn(ctx, g)
	_, unread := errors.AsType[*runner.Failure](err) // Not if it is another stack's.
	damaged := unread && present.Setup != nil && state.Damaged(present.Setup.LocalState)
	if damaged {
		present.State, err = &state.Summary{}, os.RemoveAll(g.req.Path(runner.StateFile))
	}
	if err != nil {
		return err
	}
	if now := present.State; r.IfLost && now.Lineage == wanted.Lineage && now.Serial >= wanted.Serial && t.Ledger.Memory.Loss(now.State) == "" {
		return ErrIntact
	}
	outcome.OtherLineage = otherLineage(present, wanted)
	if outcome.Changes, err = state.Diff(g.req.Path(runner.StateFile), r.File); err != nil || r.DryRun {
		return err
	}
	if damaged { // The engine writes over no file that it cannot read, and no snapshot can hold it.
		err = os.Rename(present.Setup.LocalState, fmt.Sprintf("%s.damaged-%d", present.Setup.LocalState, time.Now().Unix()))
	} else {
		err = t.keepFound(stack.CauseBeforeRestore, present)
	}
	if err == nil {
		err = t.replace(ctx, g, present, r, wanted)
	}
	outcome.Written = err == nil
	return err
}

func otherLineage(present runner.Result, wanted stack.State) bool {
	return present.State.Exists() && present.State.Lineage != wanted.Lineage
}

// readWanted's errors leave out the path, which is that of a copy in transit.
func readWanted(path string) (stack.State, error) {
	file, err := os.Open(path)
	if err != nil {
		return stack.State{}, err
	}
	defer file.Close()
	wanted, err := state.Read(file)
	switch {
	case err != nil:
	case wanted.Encrypted:
		err = state.ErrEncrypted
	case !wanted.Exists():
		err = errors.New("the file holds no state")
	}
	return wanted.State, err
}

// replace pushes the restoration over the state that was just pulled.
func (t *Turn) replace(ctx context.Context, g *goal, present runner.Result, r Restoration, wanted stack.State) error {
	// One serial on from the backend's, the push is refused if anyone has written in between.
	serial := max(wanted.Serial, present.State.Serial+1)
	if err := durable.Write(g.req.Path(runner.PushFile), func(w io.Writer) error {
		return state.Restamp(r.File, w, wanted.Lineage, serial)
	}); err != nil {
		return err
	}
	l, before := &t.Ledger, t.Ledger
	l.Memory = l.Memory.Protect(r.From.Protected).Declare(present.Setup.Declared)
	l.AppliedCommit = cmp.Or(r.From.Commit, l.AppliedCommit)
	// Whatever comes of the push, no plan is applied unasked on what it leaves, and no dependent
	// takes its outputs until the stack is in sync again.
	l.Memory.Restored, l.Settled = true, ""
	if err := t.save(); err != nil {
		return err
	}
	req := g.req
	req.Force, req.HookEnv = otherLineage(present, wanted), present.HookEnv
	err := t.writeState(ctx, g, req, stack.CauseAfterRestore)
	if h, isHalt := errors.AsType[*halt](err); isHalt && h.Reason == stack.ReasonLocked {
		*l = before
		holder, _, _ := strings.Cut(h.Message, "; ")
		return fmt.Errorf("%s, so nothing was written; try again later or, if its holder is gone, after `driftless unlock %s`", holder, t.ID.ShellWord())
	}
	if err != nil {
		l.Wanted = "" // A run is due, to find out what the backend holds.
		return err
	}
	return t.stateReplaced()
}
