package gate

import (
	"fmt"
	"strings"
	"time"

	"driftless/internal/schedule"
	"driftless/internal/stack"
)

// Judge decides what becomes of a plan. The order is the order of precedence: no approval
// passes what is refused before approvals are looked at.
func Judge(f Facts) Verdict {
	if v, stopped := f.stateFault(); stopped {
		return v
	}
	if v, moving := f.move(); moving {
		return v
	}
	if f.nothingToDo() {
		return Verdict{Step: Settle}
	}
	if v, stopped := f.forbidden(); stopped {
		return v
	}
	if f.approved() {
		return Verdict{Step: Apply}
	}
	if f.Plan.ID == f.Memory.Rejected {
		return f.rejected()
	}
	if doubts := f.doubts(); len(doubts) > 0 {
		return f.hold(doubts...)
	}
	if f.flapping() {
		return stop(stack.Drifted, stack.ReasonFlapping,
			"%s changed again after each of two corrections, so it is left alone; add it to drift.ignore, "+
				"or correct it once more with `%s`", list(f.changed(anyChange)), f.approveCommand())
	}
	if open, next := schedule.Open(f.Spec.Windows, f.Now); !open {
		v := stop(stack.Waiting, stack.ReasonWindow, "the next apply window opens at %s%s`%s`",
			next.Format(time.RFC3339), goAhead, f.approveCommand())
		v.Until = next
		return v
	}
	return Verdict{Step: Apply}
}

func (f Facts) approved() bool { return f.Approved != "" && f.Approved == f.Plan.ID }

// nothingToDo covers a destroy of resources that are already gone, and drift that is ignored.
func (f Facts) nothingToDo() bool {
	if f.Intent != Reconcile {
		return len(f.Plan.Changes) == 0
	}
	if len(f.Plan.Changes) == 0 || f.InputsChanged {
		return f.Plan.Empty()
	}
	return len(f.changed(func(c stack.Change) bool { return !c.Address.MatchesAny(f.Spec.Drift.Ignore) })) == 0
}

// forbidden returns the verdict on a plan that not even a person can pass.
func (f Facts) forbidden() (Verdict, bool) {
	id := f.Spec.ID.ShellWord()
	if doomed := f.Memory.Endangered(f.Plan); len(doomed) > 0 {
		wayOut := "revert the change; or declare it without prevent_destroy in one commit and remove it in the next; " +
			"or forget it with a removed block that has destroy = false"
		switch f.Intent {
		case Destroy:
			wayOut = fmt.Sprintf("withdraw the destroy with `driftless reject %s`", id)
		case Remove:
			wayOut = fmt.Sprintf("bring the manifest back; or keep the resources with `driftless forget %s`", id)
		}
		return stop(stack.Blocked, stack.ReasonProtected,
			"the plan would destroy %s, which prevent_destroy protects: %s; or run `driftless unprotect %s %s`",
			list(doomed), wayOut, id, blockWords(doomed)), true
	}
	if f.Refusal != "" {
		return stop(stack.Blocked, stack.ReasonPolicy, "%s; push a change that passes the policy", f.Refusal), true
	}
	if f.Spec.Apply == stack.ApplyNever && f.Intent == Remove {
		return stop(stack.Drifted, stack.ReasonReportOnly,
			`the manifest has left git with apply = "never", so nothing is destroyed; `+"`driftless forget %s` drops the stack and keeps its resources", id), true
	}
	if f.Spec.Apply == stack.ApplyNever {
		return stop(stack.Drifted, stack.ReasonReportOnly,
			`the plan changes %s, and apply = "never"; see it with `+"`driftless plan %s`"+`, and change apply to act on it`,
			list(append(f.changed(anyChange), addresses(f.Plan.Outputs, anyChange)...)), id), true
	}
	return Verdict{}, false
}

func (f Facts) rejected() Verdict {
	return Verdict{Condition: Rejection(f.Spec.ID, f.Plan.ID)}
}

// Rejection is the condition of a stack whose plan a person has turned down.
func Rejection(id stack.ID, plan stack.PlanID) stack.Condition {
	return stop(stack.Drifted, stack.ReasonRejected, "plan %s was rejected; push a change, or apply it after all with `%s`",
		plan, approveCommand(id, plan)).Condition
}

// hold gives the first doubt as the reason, and every doubt in the message: one approval passes them all.
func (f Facts) hold(doubts ...doubt) Verdict {
	causes := make([]string, len(doubts))
	for i, d := range doubts {
		causes[i] = d.cause
	}
	return stop(stack.NeedsApproval, doubts[0].reason, "%s%s`%s`", strings.Join(causes, "; "), goAhead, f.approveCommand())
}

const goAhead = "; to go ahead, run "

// WithoutApproval is the verdict's condition for a plan that can never be approved.
func (v Verdict) WithoutApproval() stack.Condition {
	v.Message, _, _ = strings.Cut(v.Message, goAhead)
	return v.Condition
}

func (f Facts) approveCommand() string { return approveCommand(f.Spec.ID, f.Plan.ID) }

func approveCommand(id stack.ID, plan stack.PlanID) string {
	return fmt.Sprintf("driftless approve %s --plan %s", id.ShellWord(), plan)
}

func stop(status stack.Status, reason stack.Reason, format string, args ...any) Verdict {
	return Verdict{Condition: stack.Condition{Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}
