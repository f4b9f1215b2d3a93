package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"driftless/daemon/store"
	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/internal/state"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// findState works out whose state a plan was made from, and whether the stack's own is elsewhere.
func (t *Turn) findState(ctx context.Context, p *Proposal) error {
	f, memory := &p.facts, t.Ledger.Memory
	awaited := t.Ledger.Awaits
	t.Ledger.Awaits = ""
	f.SharedWith = t.Fleet.Claim(t.ID, f.Location, f.State.Lineage)
	if stateless := memory.Seen.Resources == 0 && !memory.Applied && !t.Ledger.AsNew; stateless && p.intent == gate.Reconcile {
		departed := t.Fleet.Departed(t.ID)
		if former := holder(departed, *f); former != "" {
			// A stack that was refused this state would now plan to destroy the other's resources.
			return t.inherit(ctx, former, awaited == former && f.SharedWith == former, nil)
		}
		if f.SharedWith == "" {
			f.MovedFrom = predecessor(departed, t.Record, p.recipe.Digest, *f)
			// The stack that it waited for was forgotten, and has left it the state.
			t.Ledger.Memory.Restored = memory.Restored || awaited != "" && f.State.Resources > 0
			t.Ledger.Memory.Resembled = cmp.Or(f.MovedFrom, memory.Resembled)
		}
	}
	if t.Ledger.Awaits = f.SharedWith + f.MovedFrom; t.Ledger.Awaits != "" {
		return nil
	}
	return t.recall(ctx, *f)
}

// holder returns the departed stack whose state the plan was made from: at the same place, or
// copied by hand to another.
func holder(departed []store.Record, f gate.Facts) stack.ID {
	for _, r := range departed {
		seen := r.Ledger.Memory.Seen
		copied := f.SharedWith == "" && seen.Resources > 0 && f.State.Lineage == seen.Lineage && f.State.Serial >= seen.Serial
		if r.ID == f.SharedWith || copied {
			return r.ID
		}
	}
	return ""
}

// predecessor returns the departed stack that is most like a new one whose plan would create its
// resources again, or whose state the new one has an old copy of.
func predecessor(departed []store.Record, r store.Record, code string, f gate.Facts) (best stack.ID) {
	creates := map[stack.Address]bool{}
	for _, address := range gate.Creates(f.Plan) {
		creates[address.Block()] = true
	}
	var bestLikeness []int
	for _, old := range departed {
		shared := 0
		for _, block := range old.Ledger.Blocks {
			if creates[block] {
				shared++
			}
		}
		// Names such as "this" are common, so one that left earlier must be matched whole.
		together := old.Tracking.Since.Equal(r.Tracking.Since)
		// One that was planned beside the other is its sibling, however alike.
		sibling := r.Ledger.Good != nil && r.Tracking.Since.Before(old.Tracking.Since)
		again := f.State.Resources == 0 && shared > 0 && !sibling && (together || shared == len(old.Ledger.Blocks))
		stale := f.State.Resources > 0 && f.State.Lineage == old.Ledger.Memory.Seen.Lineage
		if !again && !stale || old.Ledger.Good == nil {
			continue
		}
		likeness := []int{
			count(stale), count(old.Tracking.Spec.Label == r.Tracking.Spec.Label), commonEnd(old.ID, r.ID),
			count(old.Ledger.Good.Digest == code), count(together), shared,
		}
		if slices.Compare(likeness, bestLikeness) > 0 {
			best, bestLikeness = old.ID, likeness
		}
	}
	return best
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// commonEnd counts the last path elements that two IDs share.
func commonEnd(a, b stack.ID) (n int) {
	as, bs := strings.Split(string(a), "/"), strings.Split(string(b), "/")
	for n < min(len(as), len(bs)) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// inherit makes this stack the heir of a departed one: it takes its memory, history and
// snapshots, and the other is dropped with no destroy. If carry is set, it first brings the state.
func (t *Turn) inherit(ctx context.Context, id stack.ID, review bool, carry func(former *Turn) error) error {
	return t.Fleet.Borrow(ctx, id, func(former *Turn) error {
		if former.Tracking.Presence == store.Tracked {
			return errReplan
		}
		former.Run = t.Run
		if err := former.recover(ctx); err != nil {
			return errors.Join(fmt.Errorf("%s, which this stack takes over from, has work unfinished: %v", id, err), former.save()) //nolint:errorlint // Its halt is not this stack's.
		}
		own, old := t.Ledger, former.Ledger
		t.Ledger.Memory = old.Memory.Protect(own.Memory.Protected)
		// A stack that only the configuration dropped may live on in git, with this one a copy of it.
		t.Ledger.Memory.Restored = old.Memory.Restored || review || former.Tracking.Presence == store.Untracked
		t.Ledger.AppliedCommit, t.Ledger.Recent, t.Ledger.Recalled, t.Ledger.Awaits = old.AppliedCommit, old.Recent, true, ""
		var err error
		if carry != nil {
			err = carry(former)
		}
		t.Ledger.Engine, t.Ledger.Version, t.Ledger.Chosen = old.Engine, old.Version, old.Chosen
		if err == nil {
			err = t.Backups.Rename(id, t.ID)
		}
		if err == nil {
			t.Pause = former.Tracking.Pause
			err = t.Fleet.Save(t, store.Change{Drop: id, Heir: t.ID})
			t.Pause = nil
		}
		if err != nil {
			t.Ledger = own
			return err
		}
		t.logf("took over from %s", id)
		return errReplan
	})
}

// takeOver brings the state of the stack that this one moved from.
func (t *Turn) takeOver(ctx context.Context, p *Proposal) error {
	var left string
	err := t.inherit(ctx, p.facts.MovedFrom, false, func(former *Turn) error {
		left = former.Ledger.LocalState
		return t.copyState(ctx, former, p)
	})
	// Left as it is, the old file would be taken for the state of a later stack of that name.
	if errors.Is(err, errReplan) && strings.HasPrefix(left, t.Site.State(p.facts.MovedFrom)) {
		if err := os.Rename(left, left+".moved"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

// migrate brings the stack's state from its old backend, and leaves the old copy.
func (t *Turn) migrate(ctx context.Context, p *Proposal) error {
	if err := t.copyState(ctx, t, p); err != nil {
		return err
	}
	return errors.Join(errReplan, t.save())
}

// copyState reads the state of one turn's stack with its last good code, and writes it to the
// backend that the plan was made on.
func (t *Turn) copyState(ctx context.Context, from *Turn, p *Proposal) error {
	old, err := from.lastGood(ctx, gate.Reconcile)
	if err != nil {
		return err
	}
	defer os.Remove(old.req.Path(runner.StateFile))
	pulled := from.launch(ctx, old.req, runner.OpPull)
	if pulled.Failure != nil {
		return pulled.Failure
	}
	if loss := from.Ledger.Memory.Loss(pulled.State.State); loss != "" {
		return &halt{Condition: gate.Lost(from.ID, pulled.Setup.Location, loss)}
	}
	if err := errors.Join(from.keep(stack.CauseMigration), durable.Copy(old.req.Path(runner.StateFile), p.req.Path(runner.PushFile))); err != nil {
		return err
	}
	return t.writeState(ctx, p.goal, p.request(), stack.CauseMigration)
}

// writeState pushes PushFile, checks that the backend now holds the same, and makes that the stack's state.
func (t *Turn) writeState(ctx context.Context, g *goal, req runner.Request, cause stack.SnapshotCause) error {
	if err := t.needRoom(); err != nil {
		return err
	}
	t.Fleet.Show(t, stack.Applying)
	result := t.launch(ctx, req, runner.OpPush)
	if result.Lock != nil {
		return t.lockedOut(*result.Lock)
	}
	if result.Failure != nil {
		return result.Failure
	}
	differences, err := state.Diff(req.Path(runner.PushFile), req.Path(runner.StateFile))
	if err != nil {
		return err
	}
	if len(differences) > 0 {
		return fmt.Errorf("the state read back from %s is not the one written: it differs at %s", result.Setup.Location, differences[0].Address)
	}
	t.see(result.Setup, *result.State)
	t.Ledger.Good, t.Ledger.Engine, t.Ledger.Recalled = &g.recipe, g.recipe.Engine, true
	return t.keep(cause)
}
