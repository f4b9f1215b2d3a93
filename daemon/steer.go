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

// steer changes the entries that match, outside their turns, and logs who did.
func (d *Daemon) steer(ctx context.Context, action string, patterns []string, change func(*entry) bool) ([]*entry, error) {
	d.prime()
	d.mu.Lock()
	entries, err := d.selected(patterns)
	for _, e := range entries {
		if change(e) {
			d.dirty[e.ID] = e
			d.publish(e)
			d.log.Info(action, zap.String("stack", string(e.ID)), zap.String("actor", api.Actor(ctx)))
		}
	}
	d.dispatch()
	d.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return entries, d.flush()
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
	return d.viewsOf(d.steer(ctx, "pause", req.Stacks, func(e *entry) bool {
		if e.destroyed() {
			return false
		}
		e.Tracking.Pause = pause
		d.dequeue(e)
		d.schedule(e, stack.TriggerSync)
		return true
	}))
}

// Resume implements api.Service.
func (d *Daemon) Resume(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return d.viewsOf(d.steer(ctx, "resume", patterns, func(e *entry) bool {
		was := e.paused()
		if e.Tracking.Pause = nil; was {
			d.enqueue(e, &job{priority: requested, trigger: stack.TriggerSync, actor: api.Actor(ctx)})
		}
		return was
	}))
}

// Cancel implements api.Service. It returns once the runs have ended, with their state saved.
func (d *Daemon) Cancel(ctx context.Context, patterns []string) ([]api.Stack, error) {
	cause := fmt.Errorf("%w by %s", reconcile.ErrCancelled, api.Actor(ctx))
	interrupted := map[*entry]*holder{}
	entries, err := d.steer(ctx, "cancel", patterns, func(e *entry) bool {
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
		default:
			return false
		}
		return true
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
	return d.command(ctx, id, func(ctx context.Context, t *reconcile.Turn) error { return t.Exec(ctx, use) })
}
