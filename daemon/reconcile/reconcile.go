// Package reconcile does the work on one stack while it has the turn: one reconcile, or one
// command that touches its state or its gates.
package reconcile

import (
	"context"
	"errors"

	"driftless/planner/gate"
)

// errReplan says that a step has changed, or found changed, what the plan was made from.
var errReplan = errors.New("the state changed after the plan was made")

// maxPlans bounds the plans of one run: a take-over, a migration and a late change of state each need another.
const maxPlans = 4

// Reconcile brings the stack as near to what git says as the gates allow, and records where it stands.
func (t *Turn) Reconcile(ctx context.Context) {
	t.begin()
	t.finish(ctx, t.reconcile(ctx))
}

// reconcile returns nil if the stack is in sync. A halt says why it is not; any other error is a failure.
func (t *Turn) reconcile(ctx context.Context) error {
	if err := t.recover(ctx); err != nil {
		return err
	}
	for range maxPlans {
		if err := t.pass(ctx); !errors.Is(err, errReplan) {
			return err
		}
	}
	return errReplan
}

// pass makes one plan, and does with it what the gate says.
func (t *Turn) pass(ctx context.Context) error {
	goal, err := t.chooseGoal(ctx)
	if err != nil || t.dropped {
		return err
	}
	p, err := t.propose(ctx, goal)
	if err != nil {
		return err
	}
	if err := t.gather(ctx, p); err != nil {
		return err
	}
	verdict := gate.Judge(p.facts)
	if p.failure != nil && !p.explainsFailure(verdict) {
		return p.failure
	}
	t.report(p, verdict)

	switch verdict.Step {
	case gate.Settle:
		return t.settle(ctx, p)
	case gate.Apply:
		return t.apply(ctx, p)
	case gate.Migrate:
		return t.migrate(ctx, p)
	case gate.TakeOver:
		return t.takeOver(ctx, p)
	default:
		return t.hold(p, verdict)
	}
}
