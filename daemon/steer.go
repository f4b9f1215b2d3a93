package daemon

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
)

// Reject implements api.Service.
func (d *Daemon) Reject(ctx context.Context, req api.RejectRequest) (api.Stack, error) {
	if err := d.command(ctx, req.Stack, func(_ context.Context, t *reconcile.Turn) error { return t.Reject(req.Plan) }); err != nil {
		return api.Stack{}, err
	}
	return look(d, req.Stack, (*entry).view)
}

// steer changes the entries that match, outside their turns. What change says that it did, if
// anything, goes in the stack's history.
func (d *Daemon) steer(ctx context.Context, patterns []string, change func(*entry) (did string)) ([]*entry, error) {
	d.prime()
	d.saving.Lock()
	defer d.saving.Unlock()
	var changed store.Change
	d.mu.Lock()
	entries, err := d.selected(patterns)
	for _, e := range entries {
		run := reconcile.NewRun(e.ID, stack.TriggerCommand, api.Actor(ctx))
		if run.Message = change(e); run.Message != "" {
			run.Result, run.Finished = stack.ResultDone, run.Started
			changed.Records, changed.Commands = append(changed.Records, e.Record), append(changed.Commands, run)
			d.publish(e)
			d.logRun(zap.InfoLevel, run)
		}
	}
	d.dispatch()
	d.mu.Unlock()
	if err != nil || len(changed.Records) == 0 {
		return entries, err
	}
	return entries, d.commit("", changed)
}

func (d *Daemon) viewsOf(entries []*entry, err error) ([]api.Stack, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return views(entries), err
}

// Pause implements api.Service. An apply that has started goes on.
func (d *Daemon) Pause(ctx context.Context, req api.PauseRequest) ([]api.Stack, error) {
	pause := &store.Pause{By: api.Actor(ctx), Reason: req.Reason}
	if req.For < 0 {
		return nil, api.Errorf(api.CodeInvalid, "a pause cannot last %s", req.For)
	} else if req.For > 0 {
		pause.Until = time.Now().Add(req.For).UTC()
	}
	return d.viewsOf(d.steer(ctx, req.Stacks, func(e *entry) string {
		if e.destroyed() {
			return ""
		}
		e.Tracking.Pause = pause
		d.dequeue(e)
		d.schedule(e, stack.TriggerSync)
		return "pause" + terms(pause)
	}))
}

// Resume implements api.Service.
func (d *Daemon) Resume(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return d.viewsOf(d.steer(ctx, patterns, func(e *entry) string {
		if !e.paused() {
			return ""
		}
		e.Tracking.Pause = nil
		d.enqueue(e, &job{priority: requested, trigger: stack.TriggerSync, actor: api.Actor(ctx)})
		return "resume"
	}))
}

// Cancel implements api.Service. It returns once the runs have ended, with their state saved.
func (d *Daemon) Cancel(ctx context.Context, patterns []string) ([]api.Stack, error) {
	cause := fmt.Errorf("%w by %s", reconcile.ErrCancelled, api.Actor(ctx))
	interrupted := map[*entry]*holder{}
	entries, err := d.steer(ctx, patterns, func(e *entry) string {
		queued := e.job != nil
		d.dequeue(e)
		switch {
		case e.turn != nil && e.turn.activity != stack.Idle:
			e.turn.cancel(cause)
			interrupted[e] = e.turn
		case e.Ledger.Applying != nil && e.turn == nil: // No daemon is serving, and its runner goes on.
			d.ask([]string{e.ID.Pattern()})
			d.enqueue(e, &job{priority: urgent, trigger: stack.TriggerRetry})
			if e.job != nil {
				d.start(e)
				e.turn.cancel(cause)
				interrupted[e] = e.turn
			}
		case e.turn == nil && (queued || !e.Ledger.RetryAt.IsZero()):
			l := &e.Ledger
			l.Condition, l.Since = reconcile.Cancellation(e.ID, cause), time.Now().UTC()
			l.Wanted, l.RetryAt, l.Held, l.Approval = e.wanted, time.Time{}, nil, nil
			e.stopTimer()
			return "cancel the run that was due"
		}
		return "" // A run that is interrupted records by whom.
	})
	for e, turn := range interrupted {
		if err := d.await(ctx, func() bool { return e.turn != turn }); err != nil {
			return nil, err
		}
	}
	return d.viewsOf(entries, err)
}

// Upgrade implements api.Service.
func (d *Daemon) Upgrade(ctx context.Context, patterns []string) ([]api.Stack, error) {
	d.fetchAll(ctx, patterns)
	d.mu.Lock()
	entries, err := d.selected(patterns)
	d.ask(patterns)
	d.mu.Unlock()
	for _, e := range entries {
		if err := d.command(ctx, e.ID, func(_ context.Context, t *reconcile.Turn) error { return t.AskUpgrade() }); err != nil {
			return nil, err
		}
	}
	if err == nil {
		err = d.settled(ctx, entries)
	}
	return d.viewsOf(entries, err)
}

// Destroy implements api.Service.
func (d *Daemon) Destroy(ctx context.Context, id stack.ID) (api.Stack, error) {
	refusal, err := look(d, id, func(e *entry) error {
		if e.paused() || e.Tracking.Presence == store.Untracked {
			return api.Errorf(api.CodeConflict, "%s is not being reconciled: %s", id, e.condition().Message)
		}
		if dependent := d.standingDependent(e); dependent != nil {
			return api.Errorf(api.CodeConflict, "%s depends on %s and has resources; destroy it first", dependent.ID, id)
		}
		return nil
	})
	if err != nil {
		return api.Stack{}, err
	}
	if refusal != nil {
		return api.Stack{}, refusal
	}
	return d.commandThenPlan(ctx, id, func(_ context.Context, t *reconcile.Turn) error { return t.AskDestroy() })
}

// Forget implements api.Service.
func (d *Daemon) Forget(ctx context.Context, id stack.ID) error {
	return d.command(ctx, id, func(_ context.Context, t *reconcile.Turn) error { return t.Forget() })
}

// Unprotect implements api.Service.
func (d *Daemon) Unprotect(ctx context.Context, id stack.ID, addresses []stack.Address) (api.Stack, error) {
	return d.commandThenPlan(ctx, id, func(_ context.Context, t *reconcile.Turn) error { return t.Unprotect(addresses) })
}

// AcceptState implements api.Service.
func (d *Daemon) AcceptState(ctx context.Context, id stack.ID) (api.Stack, error) {
	return d.commandThenPlan(ctx, id, func(ctx context.Context, t *reconcile.Turn) error { return t.AcceptState(ctx) })
}

// Unlock implements api.Service.
func (d *Daemon) Unlock(ctx context.Context, id stack.ID, lockID string) (lock *stack.Lock, err error) {
	err = d.command(ctx, id, func(ctx context.Context, t *reconcile.Turn) (err error) {
		lock, err = t.Unlock(ctx, lockID)
		return err
	})
	return lock, err
}

// Exec implements api.Service.
func (d *Daemon) Exec(ctx context.Context, id stack.ID, use func(api.Command) error) error {
	count := func(by int) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.queue.lent += by
		d.dispatch()
	}
	lend := func(engine api.Command) error {
		count(1)
		defer count(-1)
		return use(engine)
	}
	return d.command(ctx, id, func(ctx context.Context, t *reconcile.Turn) error { return t.Exec(ctx, lend) })
}
