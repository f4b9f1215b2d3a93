package review

import (
	"fmt"
	"strings"
	"testing"

	"driftless/daemon/api"
	"driftless/internal/stack"
	"driftless/sources/forge"
)

func standing(id stack.ID, commit string, status stack.Status, reason stack.Reason) api.Stack {
	return api.Stack{ID: id, Commit: commit, Condition: stack.Condition{Status: status, Reason: reason, Message: "canary"}}
}

func TestStatusOf(t *testing.T) {
	busy := func(activity stack.Activity, applied string) api.Stack {
		s := standing("s/a", "c1", stack.InSync, "")
		s.Activity, s.AppliedCommit = activity, applied
		return s
	}
	held := standing("s/a", "c1", stack.NeedsApproval, stack.ReasonManual)
	held.Plan = &stack.PlanSummary{Add: 1}
	for _, c := range []struct {
		stack api.Stack
		want  string
	}{
		{standing("s/a", "c1", stack.InSync, ""), "success In sync"},
		{held, "pending Needs approval (manual): 1 to add"},
		{standing("s/a", "c1", stack.Failed, stack.ReasonApply), "failure Failed (apply)"},
		{standing("s/a", "c1", stack.Drifted, stack.ReasonReportOnly), "success Drifted (report_only)"},
		{standing("s/a", "c1", stack.Drifted, stack.ReasonFlapping), "failure Drifted (flapping)"},
		{busy(stack.Applying, "c0"), "pending Applying"},
		{busy(stack.Applying, "c1"), ""},
		{busy(stack.Planning, "c0"), ""},
		{standing("s/a", "c1", stack.Paused, ""), ""},
		{standing("s/a", "", stack.Failed, stack.ReasonManifest), ""},
	} {
		status, ok := statusOf(c.stack, "")
		if got := fmt.Sprint(status.State, " ", status.Description); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("got %q, %t; want %q", got, ok, c.want)
		}
	}
}

func drained(q *statusQueue) []string {
	var all []string
	for next, ok := q.next(); ok; next, ok = q.next() {
		all = append(all, fmt.Sprint(next.stack, " ", next.Commit, " ", next.State))
		q.done(next)
	}
	return all
}

func TestStatusesCoalesce(t *testing.T) {
	q := &statusQueue{latest: map[stack.ID]forge.Status{}}
	for i := range 2 * maxCommits {
		q.add("a", forge.Status{Commit: fmt.Sprint(i), State: forge.Pending}, false)
		q.add("a", forge.Status{Commit: fmt.Sprint(i), State: forge.Success}, false)
	}
	if got := strings.Join(drained(q), ", "); got != "a 5 success, a 6 success, a 7 success, a 8 success, a 9 success" {
		t.Errorf("got %s", got)
	}
	if q.add("a", forge.Status{Commit: "9", State: forge.Success}, false); len(drained(q)) > 0 {
		t.Error("a status was repeated")
	}
}

func TestUntouchedStacksDoNotCrowdOutNews(t *testing.T) {
	q := &statusQueue{latest: map[stack.ID]forge.Status{"mended": {Commit: "old", State: forge.Failure}}}
	for i := range 1000 {
		q.add(stack.ID(fmt.Sprint(i)), forge.Status{Commit: "c", State: forge.Success}, true)
	}
	q.add("mended", forge.Status{Commit: "c", State: forge.Success}, true)
	if got := drained(q); len(got) != maxQuiet+1 || got[0] != "mended c success" {
		t.Errorf("%d are posted, and first %s", len(got), got[0])
	}
}
