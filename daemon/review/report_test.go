package review

import (
	"fmt"
	"strings"
	"testing"

	"driftless/internal/stack"
	"driftless/sources/forge"
)

func TestTheCommentHasActionsAndNoValues(t *testing.T) {
	values := []stack.AttributeDiff{{Path: "canary", Before: "canary", After: "canary"}}
	got := report{Source: "infra", Commit: "9f2c41d0b7", Unplanned: 3, Stacks: []stackReport{
		{ID: "infra/same", Verdict: stack.Condition{Status: stack.InSync}},
		{ID: "infra/db", URL: "https://example.com/db", Verdict: stack.Condition{Status: stack.NeedsApproval, Reason: stack.ReasonDestructive, Message: "It replaces t.b."}, Plan: stack.Plan{
			Changes: []stack.Change{{Address: "t.a", Action: stack.Create, Attributes: values}, {Address: "t.b", Action: stack.Replace, Attributes: values}},
			Outputs: []stack.Change{{Address: "output.o", Action: stack.Update, Attributes: values}},
		}},
		{ID: "infra/broken", Verdict: stack.Condition{Status: stack.Failed, Reason: stack.ReasonPlan, Message: "canary"}},
		{ID: "infra/denied", Verdict: stack.Condition{Status: stack.Blocked, Reason: stack.ReasonPolicy, Message: "canary"}},
	}}.markdown()
	rest := got
	for _, want := range []string{
		"`infra` at `9f2c41d`", "Will be blocked (policy)", "Cannot be planned (plan)", "`driftless plan infra/broken --ref 9f2c41d0b7`",
		"`infra/db` ([page](<https://example.com/db>))", "Will need approval (destructive): 2 to add, 1 to destroy", "`It replaces t.b.`",
		"```diff\n-/+ t.b (replace)\n+ t.a (create)\n~ output.o (update)\n```", "No changes", "were not planned: 3",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || strings.Contains(got, "canary") {
			t.Fatalf("%q is missing or out of order, or a value shows, in\n%s", want, got)
		}
	}
}

func TestALargeCommentKeepsWhatMatters(t *testing.T) {
	var changes []stack.Change
	for i := range 2000 {
		changes = append(changes, stack.Change{Address: stack.Address(fmt.Sprintf("module.network.aws_route53_record.all[%d]", i)), Action: stack.Create})
	}
	for _, name := range []string{"a", strings.Repeat("界", 500)} {
		r := report{Source: "infra", Commit: "9f2c41d"}
		for range maxStacks - 1 {
			r.Stacks = append(r.Stacks, stackReport{ID: stack.ID(name), Plan: stack.Plan{Changes: changes}, Verdict: stack.Condition{Status: stack.InSync}})
		}
		worst := stack.Plan{Changes: append(changes, stack.Change{Address: "t.precious", Action: stack.Delete})}
		r.Stacks = append(r.Stacks, stackReport{ID: "infra/worst", Plan: worst, Verdict: stack.Condition{Status: stack.Blocked}})
		got, want := r.markdown(), "- t.precious (destroy)"
		if name != "a" {
			want = "do not fit"
		}
		if len(got) > forge.MaxComment || !strings.Contains(got, "infra/worst") || !strings.Contains(got, want) || !strings.Contains(got, "# not listed") {
			t.Errorf("%d bytes, starting %.500s", len(got), got)
		}
	}
}
