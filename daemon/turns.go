package daemon

import (
	"context"
	"errors"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/internal/stack"
)

// holder is whoever has a stack's turn.
type holder struct {
	// job is nil for a command, which takes no worker.
	job      *job
	cancel   context.CancelCauseFunc
	activity stack.Activity
	// wanted is the entry's when the turn was taken.
	wanted string
	// run is the run under way, once it shows an activity.
	run stack.Run
}

func (d *Daemon) take(parent context.Context, e *entry, j *job) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	e.turn = &holder{job: j, cancel: cancel, wanted: e.wanted}
	d.queue.turns++
	d.queue.wrote = true
	return ctx
}

func (d *Daemon) giveBack(e *entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h := e.turn
	h.cancel(nil)
	e.turn = nil
	d.queue.turns--
	if h.job != nil {
		d.queue.count(h.job, -1)
	}
	d.publish(e)
	d.reconsider(e, stack.TriggerRetry) // Were wanted older than what the turn saw, runs would follow without end.
	d.wakeOthers(e)
	d.dispatch()
}

func (d *Daemon) newTurn(e *entry, run stack.Run) *reconcile.Turn {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &reconcile.Turn{Tools: *d.tools.Load(), Fleet: fleet{d}, Record: e.Record, Target: d.target(e), Run: run, Proposal: e.proposal}
}

func (d *Daemon) endTurn(e *entry, t *reconcile.Turn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e.proposal = t.Proposal
	if j := e.turn.job; j != nil {
		j.passed = t.Passed
	}
}

// adopt sees to the end of an apply that an earlier daemon started, and reports whether there was one.
func (d *Daemon) adopt(ctx context.Context, e *entry) bool {
	d.mu.Lock()
	applying := e.Ledger.Applying != nil
	d.mu.Unlock()
	if applying {
		d.newTurn(e, stack.Run{}).Adopt(ctx)
	}
	return applying
}

// holds tests a condition under the lock.
func (d *Daemon) holds(condition func() bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return condition()
}

func cancelled(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), reconcile.ErrCancelled)
}

// withTurn waits for a stack's turn, and calls use with it. With no trigger, what it does is no run.
// The turn outlives ctx: a client that goes away must not interrupt a write of state.
func (d *Daemon) withTurn(ctx context.Context, id stack.ID, trigger stack.Trigger, use func(context.Context, *reconcile.Turn) error) error {
	d.prime()
	d.mu.Lock()
	e := d.entries[id]
	if e == nil {
		d.mu.Unlock()
		return notFound(id)
	}
	e.waiters++
	d.mu.Unlock()

	var turnCtx context.Context
	err := d.await(ctx, func() bool {
		if e.turn == nil && !e.gone && !d.stopping {
			turnCtx = d.take(context.WithoutCancel(ctx), e, nil)
		}
		return turnCtx != nil || e.gone || d.stopping
	})
	d.mu.Lock()
	e.waiters--
	stopping := d.stopping
	d.dispatch()
	d.mu.Unlock()
	switch {
	case err != nil:
		return err
	case turnCtx == nil && stopping:
		return errStopping()
	case turnCtx == nil:
		return notFound(id)
	}

	defer d.giveBack(e)
	if d.adopt(turnCtx, e) && d.holds(func() bool { return e.gone }) {
		return notFound(id)
	}
	t := d.newTurn(e, reconcile.NewRun(id, trigger, api.Actor(ctx)))
	defer d.endTurn(e, t)
	return use(turnCtx, t)
}

// command runs a person's command in the stack's turn.
func (d *Daemon) command(ctx context.Context, id stack.ID, use func(context.Context, *reconcile.Turn) error) error {
	return d.withTurn(ctx, id, stack.TriggerCommand, use)
}

func errStopping() error {
	return api.Errorf(api.CodeUnavailable, "the daemon is stopping; try again once it is back")
}
