package daemon

import (
	"context"
	"fmt"
	"slices"

	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
)

// fleet is the daemon as a turn sees it.
type fleet struct{ d *Daemon }

func (f fleet) Save(t *reconcile.Turn, change store.Change) error { return f.d.save(t, change) }

func (f fleet) Show(t *reconcile.Turn, activity stack.Activity) {
	f.d.mu.Lock()
	defer f.d.mu.Unlock()
	if e := f.d.entries[t.ID]; e != nil && e.turn != nil {
		e.turn.activity, e.turn.run = activity, t.Run
		f.d.publish(e)
	}
}

func (f fleet) MayApply(t *reconcile.Turn) bool {
	f.d.mu.Lock()
	defer f.d.mu.Unlock()
	e := f.d.entries[t.ID]
	// A manifest that has come back, here or elsewhere, or has gone, while the plan was being made has the last word.
	return !f.d.stopping && e != nil && !e.paused() && e.Tracking.Presence == t.Tracking.Presence &&
		(e.tracked() || f.d.removalObstacle(e) == "")
}

func (f fleet) Obstacle(id stack.ID) string {
	f.d.mu.Lock()
	defer f.d.mu.Unlock()
	return f.d.obstacle(f.d.entries[id])
}

func (f fleet) Claim(id stack.ID, at stack.Location, lineage string) stack.ID {
	f.d.mu.Lock()
	defer f.d.mu.Unlock()
	e := f.d.entries[id]
	moves := e.Ledger.Memory.Location != at
	for _, other := range f.d.entries {
		has := &other.Ledger.Memory
		taken := moves && (has.Location == at || other.claimed == at)
		// Only the state itself can tell that two addresses are one server.
		aliased := lineage != "" && has.Seen.Lineage == lineage && has.Location != at && has.Location.Name() == at.Name()
		if other != e && (taken || aliased) {
			return other.ID
		}
	}
	if moves {
		e.claimed = at
	}
	return ""
}

func (f fleet) Departed(heir stack.ID) []store.Record {
	f.d.mu.Lock()
	var all []store.Record
	for _, e := range f.d.departed {
		all = append(all, e.Record)
	}
	revision, dir := f.d.entries[heir].revision, f.d.entries[heir].Tracking.Spec.Dir
	f.d.mu.Unlock()
	// One that the source's paths leave out, but that git has beside the heir, is its sibling however alike.
	return slices.DeleteFunc(all, func(old store.Record) bool {
		return old.Tracking.Presence == store.Untracked && old.ID.Source() == heir.Source() &&
			old.Tracking.Spec.Dir != dir && revision != nil && revision.Declares(old.Tracking.Spec)
	})
}

func (f fleet) Borrow(ctx context.Context, id stack.ID, use func(*reconcile.Turn) error) error {
	return f.d.withTurn(ctx, id, "", func(_ context.Context, t *reconcile.Turn) error { return use(t) })
}

// obstacle says which other stack e has to wait for, or returns "".
func (d *Daemon) obstacle(e *entry) string {
	if !e.tracked() {
		return d.removalObstacle(e)
	}
	for _, dependency := range e.found.Spec.Dependencies {
		upstream := d.entries[dependency.Stack]
		if upstream == nil {
			return fmt.Sprintf("it depends on %s, which the source's paths leave out", dependency.Stack)
		}
		if !upstream.readyForDependents() {
			return fmt.Sprintf("it depends on %s, which is not in sync; `driftless status %s` says why", upstream.ID, upstream.ID.ShellWord())
		}
	}
	return ""
}

// readyForDependents is true of a stack that has met what git asks of it and passed its checks, or only reports.
func (e *entry) readyForDependents() bool {
	l := &e.Ledger
	return l.Reason == stack.ReasonReportOnly || l.Settled != "" && l.Inputs == l.Settled && l.Wanted == e.wanted && !l.Unverified
}

// removalObstacle names a stack that may turn out to be e under a new name, or that must be destroyed first.
func (d *Daemon) removalObstacle(e *entry) string {
	for _, other := range d.entries {
		newcomer := other.Ledger.Good == nil && !other.Tracking.Since.Before(e.Tracking.Since)
		if other.tracked() && (newcomer || other.Ledger.Awaits == e.ID) {
			return fmt.Sprintf("%s, which may be this stack moved, has to settle first: `driftless status %s` says what it needs", other.ID, other.ID.ShellWord())
		}
		if other.tracked() && other.hasCopyOf(e) && e.Tracking.Spec.OnDelete != stack.DeleteKeep {
			return fmt.Sprintf("%s has a copy of its state, so a destroy would take that stack's resources", other.ID)
		}
	}
	if dependent := d.standingDependent(e); dependent != nil && e.Tracking.Spec.OnDelete != stack.DeleteKeep {
		return fmt.Sprintf("%s, which depends on it, has to go or let go of it first", dependent.ID)
	}
	return ""
}

// hasCopyOf reports whether two stacks' states are of one lineage, and still have a block in common.
func (e *entry) hasCopyOf(other *entry) bool {
	return e.Ledger.Memory.Seen.Lineage == other.Ledger.Memory.Seen.Lineage &&
		slices.ContainsFunc(e.Ledger.Blocks, func(block stack.Address) bool { return slices.Contains(other.Ledger.Blocks, block) })
}

// standingDependent returns a stack with resources that was last planned on top of e, or nil.
func (d *Daemon) standingDependent(e *entry) *entry {
	needs := func(dependency stack.Dependency) bool { return dependency.Stack == e.ID }
	for _, other := range d.entries {
		if good := other.Ledger.Good; good != nil && other.Ledger.Memory.Seen.Resources > 0 && slices.ContainsFunc(good.Spec.Dependencies, needs) {
			return other
		}
	}
	return nil
}
