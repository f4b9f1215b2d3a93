package daemon

import (
	"context"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/planner/gate"
)

// ask lets a daemon that is not serving run the stacks that match the patterns.
func (d *Daemon) ask(patterns []string) {
	if len(patterns) == 0 {
		patterns = []string{"**"}
	}
	if d.serving == nil {
		d.asked = append(d.asked, patterns...)
	}
}

// settled returns once nothing but background work is left for the entries.
func (d *Daemon) settled(ctx context.Context, entries []*entry) error {
	// Each change starts the search where the last ended, so that many stacks cost no more than few.
	next, stopped := 0, false
	err := d.await(ctx, func() bool {
		for range entries {
			if !entries[next].calm() {
				return false
			}
			next = (next + 1) % len(entries)
		}
		stopped = d.stopping
		return true
	})
	if err == nil && stopped {
		return errStopping()
	}
	return err
}

// Sync implements api.Service.
func (d *Daemon) Sync(ctx context.Context, req api.SyncRequest) (api.Status, error) {
	d.prime()
	began := time.Now()
	d.mu.Lock()
	_, unknown := d.selected(req.Stacks)
	d.mu.Unlock()
	d.fetchAll(ctx, req.Stacks)

	d.mu.Lock()
	d.ask(req.Stacks)
	entries, err := d.selected(req.Stacks)
	if unknown == nil { // The fetch may have dropped it.
		entries, err = d.matching(req.Stacks), nil
	}
	for _, e := range entries {
		// A run that the fetch has just started does all that this one would.
		if h := e.turn; h == nil || h.job == nil || h.job.priority != urgent || h.job.since.Before(began) || h.wanted != e.wanted {
			d.enqueue(e, &job{priority: requested, trigger: stack.TriggerSync, actor: api.Actor(ctx)})
		}
	}
	d.dispatch()
	d.mu.Unlock()

	if err == nil && !req.NoWait {
		err = d.settled(ctx, entries)
	}
	if err != nil {
		return api.Status{}, err
	}
	return d.Status(ctx, req.Stacks)
}

// approvalFetch bounds the look at git that comes before an approval.
const approvalFetch = 10 * time.Second

// Approve implements api.Service.
func (d *Daemon) Approve(ctx context.Context, req api.ApproveRequest) (api.Stack, error) {
	// A push that has not been polled for yet supersedes the plan too.
	fetching, stop := context.WithTimeout(ctx, approvalFetch)
	defer stop()
	d.fetchAll(fetching, []string{string(req.Stack)})

	j := &job{priority: urgent, trigger: stack.TriggerApprove, actor: api.Actor(ctx)}
	j.approval = &store.Approval{Plan: req.Plan, Actor: j.actor, AsNew: req.AsNew}
	d.mu.Lock()
	e := d.entries[req.Stack]
	err := d.checkApproval(ctx, e, req)
	if err == nil {
		d.ask([]string{req.Stack.Pattern()})
		d.enqueue(e, j)
		d.dispatch()
	}
	d.mu.Unlock()
	if err == nil && !req.NoWait {
		err = d.settled(ctx, []*entry{e})
	}
	if err != nil {
		return api.Stack{}, err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	view := e.view()
	if !req.NoWait && !j.passed && view.Status != stack.Failed && view.Status != stack.InSync {
		return view, superseded(req)
	}
	return view, nil
}

func (d *Daemon) checkApproval(ctx context.Context, e *entry, req api.ApproveRequest) error {
	if e == nil {
		return notFound(req.Stack)
	}
	condition, held := e.condition(), e.Ledger.Held
	approving := func(j *job) bool { return j != nil && j.approval != nil }
	switch {
	case d.stopping:
		return errStopping()
	case condition.Status == stack.Blocked:
		return api.Errorf(api.CodeConflict, "%s is blocked, which no approval passes: %s", e.ID, condition.Message)
	case approving(e.job) || e.turn != nil && approving(e.turn.job):
		return api.Errorf(api.CodeConflict, "a plan of %s is approved already", e.ID)
	case held == nil || !gate.Approvable(condition):
		return api.Errorf(api.CodeConflict, "%s is %s, and has no plan that waits for an approval", e.ID, condition.Status)
	case !e.runnable():
		return api.Errorf(api.CodeUnavailable, "the source of %s has not been fetched; `driftless status` says why", e.ID)
	case held.ID != req.Plan || e.wanted != e.Ledger.Wanted:
		return superseded(req)
	case e.Ledger.Awaits != "" && !api.InScope(ctx, e.Ledger.Awaits):
		return api.Errorf(api.CodeForbidden, "this decides on the state of %s too, which is outside your stacks", e.Ledger.Awaits)
	case req.AsNew && condition.Reason != stack.ReasonMoved && condition.Reason != stack.ReasonRejected:
		return api.Errorf(api.CodeInvalid, "--as-new is for a stack that waits as moved, and %s waits as %s", e.ID, condition.Reason)
	}
	return nil
}

func superseded(req api.ApproveRequest) error {
	return api.Errorf(api.CodeConflict, "plan %s is superseded or mistyped, and nothing was applied; `driftless plan %s` shows the one that waits now",
		req.Plan, req.Stack.ShellWord())
}

// commandThenPlan runs a command that makes a run due, and returns the stack once that has settled.
func (d *Daemon) commandThenPlan(ctx context.Context, id stack.ID, use func(context.Context, *reconcile.Turn) error) (api.Stack, error) {
	d.prime()
	e, err := look(d, id, func(e *entry) *entry { return e }) // That run may drop it.
	if err == nil {
		err = d.command(ctx, id, use)
	}
	if err != nil {
		return api.Stack{}, err
	}
	d.mu.Lock()
	d.ask([]string{id.Pattern()})
	d.schedule(e, stack.TriggerSync)
	d.dispatch()
	d.mu.Unlock()
	views, err := d.viewsOf([]*entry{e}, d.settled(ctx, []*entry{e}))
	return views[0], err
}
