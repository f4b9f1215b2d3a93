package web

import (
	"time"

	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

type planView struct {
	stack.PlanSummary
	Commit string
	Time   time.Time
	// Current is false for a plan that is history.
	Current                       bool
	Changes, OutputChanges, Drift []changeView
}

type changeView struct {
	stack.Change
	Sign, Verb string
	// Open unfolds its attributes.
	Open bool
}

func newPlanView(plan stack.Plan, current bool) *planView {
	return &planView{
		PlanSummary: plan.Summary(), Commit: plan.Commit, Time: plan.Time, Current: current,
		Changes:       changeViews(plan.Changes, phrase.Verb),
		OutputChanges: changeViews(plan.Outputs, phrase.Happened),
		Drift:         changeViews(plan.Drift, phrase.Happened),
	}
}

// changeViews unfolds as many changes as a person reads at once, and those are the most dangerous.
func changeViews(changes []stack.Change, verb func(stack.Change) string) []changeView {
	const unfolded = 20
	views := make([]changeView, len(changes))
	for i, c := range phrase.DestructiveFirst(changes) {
		views[i] = changeView{Change: c, Sign: phrase.Sign(c.Action), Verb: verb(c), Open: i < unfolded}
	}
	return views
}
