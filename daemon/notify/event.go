// Package notify tells Slack and webhooks when a stack's state changes.
package notify

import (
	"slices"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
)

// Kind is what happened.
type Kind string

// The kinds of event, as a notify block's events names them.
const (
	Drift        Kind = "drift"
	Corrected    Kind = "corrected"
	Approval     Kind = "approval"
	Blocked      Kind = "blocked"
	Failed       Kind = "failed"
	Recovered    Kind = "recovered"
	BackupsStale Kind = "backups_stale"
)

// Event is one notification. Its JSON is a webhook's body, and so only grows.
type Event struct {
	// ID, Time and URL are set by the outbox. ID is the same on each attempt at a delivery.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	URL  string    `json:"url"`

	Kind Kind `json:"event"`
	// Stack is empty for an event about backups.
	Stack stack.ID `json:"stack"`
	stack.Condition
	Commit  string             `json:"commit"`
	Subject string             `json:"subject"`
	Run     stack.RunID        `json:"run"`
	Actor   string             `json:"actor"`
	Plan    *stack.PlanSummary `json:"plan"`
	// Drift counts the resources found changed outside the engine.
	Drift int `json:"drift"`
}

func eventOf(kind Kind, after api.Stack, run stack.Run) Event {
	event := Event{
		Kind: kind, Stack: after.ID, Condition: after.Condition, Commit: after.Commit,
		Run: run.ID, Actor: run.Actor, Plan: after.Plan, Drift: after.Drift,
	}
	if run.Commit != "" {
		event.Commit, event.Subject = run.Commit, run.Subject
	}
	if kind == Corrected {
		event.Plan, event.Drift = run.Plan, run.Drift
	}
	return event
}

// kindOf is the news in a run, or "". Recovered is not decided here: it depends on more than one run.
func kindOf(before, after api.Stack, run stack.Run) Kind {
	moved := before.Status != after.Status || before.Reason != after.Reason
	// Another plan is news even under the same status: an approval of the last one would be refused.
	replanned := moved || planID(before) != planID(after)
	foundDrift := after.Drift > 0 && before.Drift == 0
	switch {
	case after.Status == stack.Failed && moved:
		return Failed
	case after.Status == stack.Blocked && moved:
		return Blocked
	case after.Status == stack.NeedsApproval && replanned:
		return Approval
	case after.Status == stack.Drifted && after.Reason != stack.ReasonRejected && replanned:
		return Drift
	case after.Status == stack.InSync && run.Applied && run.Drift > 0:
		return Corrected
	case foundDrift && (after.Status == stack.Drifted || after.Status == stack.Waiting):
		return Drift
	}
	return ""
}

// troubled reports whether people were told of something that being in sync puts an end to. A plan
// that waited for approval is ordinary work, and so is one that a person rejected.
func troubled(s api.Stack) bool {
	return s.Status == stack.Failed || s.Status == stack.Blocked || s.Status == stack.Drifted && s.Reason != stack.ReasonRejected
}

func planID(s api.Stack) stack.PlanID {
	if s.Plan == nil {
		return ""
	}
	return s.Plan.ID
}

// wantedBy reports whether the receiver's filters pass the event. One that asks for drift also hears
// of drift whose correction waits for approval or is blocked.
func (e Event) wantedBy(receiver config.Notify) bool {
	asksFor := func(kind Kind) bool { return slices.Contains(receiver.Events, string(kind)) }
	heldDrift := e.Drift > 0 && (e.Kind == Approval || e.Kind == Blocked)
	return (len(receiver.Events) == 0 || asksFor(e.Kind) || heldDrift && asksFor(Drift)) &&
		(e.Stack == "" || e.Stack.MatchesAny(receiver.Stacks))
}
