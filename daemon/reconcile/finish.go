package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/planner/runner"
)

const (
	// maxApplies is how often an apply is tried with the same inputs.
	maxApplies = 3
	// recentRuns is how many results a stack shows.
	recentRuns = 20

	firstRetry = 5 * time.Second
	// A failure is retried less and less often; what another party will end is asked after more eagerly.
	maxFailureRetry = 10 * time.Minute
	maxWaitRetry    = time.Minute
)

// begin starts a reconcile. New inputs and a person's word give a stack a fresh count of failures.
func (t *Turn) begin() {
	l := &t.Ledger
	wanted := t.wanted()
	if wanted != l.Wanted || t.Run.Actor != "" {
		l.Failures, l.FailedApplies = 0, 0
	}
	if l.Destroying != wanted {
		l.Destroying = ""
	}
	if t.Approval == nil {
		t.Approval = l.Approval
	}
	if wanted == l.Wanted && t.Run.Trigger == stack.TriggerDrift {
		t.standing = new(*l)
	}
	l.Wanted, l.Approval, l.Held = wanted, nil, nil
	if revision := t.Target.Revision; revision != nil {
		l.Commit, t.Run.Commit, t.Run.Subject = revision.Commit, revision.Commit, revision.Subject
	}
	t.Fleet.Show(t, stack.Planning)
}

func (t *Turn) wanted() string { return t.Target.Wanted(t.Config, t.Tracking.Presence) }

// Cancellation is the condition of a stack whose run a person has cancelled.
func Cancellation(id stack.ID, cause error) stack.Condition {
	return halted(stack.Failed, stack.ReasonCancelled, "%v; nothing runs until a push or `driftless sync %s`", cause, id.ShellWord()).Condition
}

// finish is the one place where a reconcile ends: it turns the outcome into a status, says when
// to try again, and records both.
func (t *Turn) finish(ctx context.Context, outcome error) {
	l := &t.Ledger
	l.RetryAt = time.Time{}
	_, applyBegan := errors.AsType[*applyFailure](outcome)
	stopping := errors.Is(context.Cause(ctx), ErrShutdown) && outcome != nil && !applyBegan

	if h, isHalt := errors.AsType[*halt](outcome); isHalt {
		t.stand(h)
	} else if stopping || errors.Is(outcome, errDeferred) {
		t.abandon()
	} else if outcome != nil {
		t.fail(ctx, outcome)
	} else {
		t.succeed()
	}
	l.Message = t.Secrets.Text(l.Message)
	t.Run.Reason, t.Run.Message = l.Reason, l.Message
	if l.Message != "" && t.ran {
		t.logf("%s (%s): %s", l.Status, l.Reason, l.Message)
	}
	_ = t.record() // The daemon has logged it, and keeps the ledger until it can be written.
}

// abandon ends a run that a shutdown or a pause cut short. A mere check leaves the stack as it
// stood, with any plan that waits; any other run is due again.
func (t *Turn) abandon() {
	l := &t.Ledger
	t.Run.Result = stack.ResultCancelled
	if was := t.standing; was != nil && t.plan == nil {
		l.Condition, l.Held, l.RetryAt = was.Condition, was.Held, was.RetryAt
		return
	}
	l.Condition, l.Wanted = stack.Condition{Status: stack.Pending}, ""
}

func (t *Turn) succeed() {
	l := &t.Ledger
	l.Condition, l.Failures, l.FailedApplies = stack.Condition{Status: stack.InSync}, 0, 0
	if t.Run.Result == stack.ResultRunning {
		t.Run.Result = stack.ResultNoChanges
		if t.Run.Applied {
			t.Run.Result = stack.ResultApplied
		}
	}
}

func (t *Turn) stand(h *halt) {
	l := &t.Ledger
	l.Condition, l.RetryAt, t.Run.Result = h.Condition, h.until, stack.ResultHeld
	if h.Status == stack.Blocked {
		t.Run.Result = stack.ResultBlocked
	}
	if !h.retry {
		l.Failures = 0
		return
	}
	l.RetryAt = t.backOff(maxWaitRetry)
}

func (t *Turn) fail(ctx context.Context, err error) {
	l, id := &t.Ledger, t.ID.ShellWord()
	reason := reasonOf(err)
	cause, wayOut := strings.TrimRight(err.Error(), " .:"), fmt.Sprintf("once that is mended, a push or `driftless sync %s` tries again at once", id)
	if reason == stack.ReasonTimeout {
		wayOut = fmt.Sprintf("raise the manifest's timeout if it needs longer, or try again now with `driftless sync %s`", id)
	}
	if t.Tracking.Presence == store.Removed {
		cause = "the manifest has left git, but: " + cause
		wayOut = fmt.Sprintf("`driftless sync %s` tries again now, and `driftless forget %[1]s` drops the stack and keeps its resources", id)
	}
	t.ran, t.Run.Result = true, stack.ResultFailed
	apply, applyBegan := errors.AsType[*applyFailure](err)

	switch {
	case errors.Is(context.Cause(ctx), ErrCancelled):
		l.Condition, t.Run.Result = Cancellation(t.ID, context.Cause(ctx)), stack.ResultCancelled
		return
	case reason == stack.ReasonCancelled: // By a signal from elsewhere, or by the daemon's shutdown.
		reason, cause, l.RetryAt = stack.ReasonApply, "the apply was interrupted, and its state saved", time.Now()
	case reason == stack.ReasonManifest:
	case applyBegan && apply.killed:
		// Its lock and what it was creating are looked into at once, unless it is killed again and again.
		if l.RetryAt = t.backOff(maxFailureRetry); l.Failures == 1 {
			l.RetryAt = time.Now()
		}
	case applyBegan && !apply.done:
		if l.FailedApplies++; l.FailedApplies < maxApplies {
			l.RetryAt = t.backOff(maxFailureRetry)
		} else {
			wayOut = fmt.Sprintf("it has failed %d times and is not tried again: %s", maxApplies, wayOut)
		}
	default:
		l.RetryAt = t.backOff(maxFailureRetry)
	}
	l.Condition = stack.Condition{Status: stack.Failed, Reason: reason, Message: cause + "; " + wayOut}
}

func reasonOf(err error) stack.Reason {
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		return failure.Reason
	}
	return stack.ReasonPlan
}

func (t *Turn) backOff(most time.Duration) time.Time {
	const maxDoublings = 10
	t.Ledger.Failures++
	return time.Now().Add(min(most, firstRetry<<min(t.Ledger.Failures-1, maxDoublings)))
}

// record saves the turn's ledger and its run.
func (t *Turn) record() error {
	change := store.Change{Plan: t.plan}
	if t.ran {
		t.Run.Finished, change.Run = time.Now().UTC(), &t.Run
		t.Ledger.Recent = slices.Concat([]stack.Result{t.Run.Result}, t.Ledger.Recent[:min(len(t.Ledger.Recent), recentRuns-1)])
		t.Metrics.Run(t.Run)
	}
	if t.dropped {
		change.Drop = t.ID
	}
	// The runner's result goes only once it is recorded: after a crash, it is all there is.
	if err := t.Fleet.Save(t, change); err != nil {
		return err
	}
	return t.tidy()
}
