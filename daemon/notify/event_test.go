package notify

import (
	"testing"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
)

func at(status stack.Status, reason stack.Reason, plan stack.PlanID, drift int) api.Stack {
	s := api.Stack{ID: "infra/db", Condition: stack.Condition{Status: status, Reason: reason}, Drift: drift}
	if plan != "" {
		s.Plan = &stack.PlanSummary{ID: plan}
	}
	return s
}

func TestDecide(t *testing.T) {
	inSync, failed := at(stack.InSync, "", "", 0), at(stack.Failed, stack.ReasonPlan, "", 0)
	held, drifted := at(stack.NeedsApproval, stack.ReasonManual, "a", 0), at(stack.Drifted, stack.ReasonReportOnly, "a", 1)
	rejected, applied := at(stack.Drifted, stack.ReasonRejected, "a", 0), stack.Run{Applied: true}
	for name, c := range map[string]struct {
		before, after api.Stack
		run           stack.Run
		want          Kind
	}{
		"a push":                  {inSync, inSync, applied, ""},
		"a first run":             {at(stack.Pending, "", "", 0), inSync, applied, ""},
		"a correction":            {inSync, inSync, stack.Run{Applied: true, Drift: 2}, Corrected},
		"an approved correction":  {held, inSync, stack.Run{Applied: true, Drift: 2}, Corrected},
		"a failed correction":     {inSync, failed, stack.Run{Applied: true, Drift: 2}, Failed},
		"drift with no changes":   {inSync, inSync, stack.Run{Drift: 2}, ""},
		"drift found":             {inSync, drifted, stack.Run{}, Drift},
		"other drift":             {drifted, at(stack.Drifted, stack.ReasonReportOnly, "b", 2), stack.Run{}, Drift},
		"drift outside a window":  {inSync, at(stack.Waiting, stack.ReasonWindow, "a", 1), stack.Run{}, Drift},
		"a push outside a window": {inSync, at(stack.Waiting, stack.ReasonWindow, "a", 0), stack.Run{}, ""},
		"drift undone by hand":    {drifted, inSync, stack.Run{}, Recovered},
		"held":                    {inSync, held, stack.Run{}, Approval},
		"superseded":              {held, at(stack.NeedsApproval, stack.ReasonManual, "b", 0), stack.Run{}, Approval},
		"approved":                {held, inSync, applied, ""},
		"rejected":                {held, rejected, stack.Run{}, ""},
		"reverted":                {rejected, inSync, stack.Run{}, ""},
		"blocked":                 {held, at(stack.Blocked, stack.ReasonPolicy, "a", 0), stack.Run{}, Blocked},
		"another step fails":      {failed, at(stack.Failed, stack.ReasonApply, "", 0), stack.Run{}, Failed},
		"mended":                  {failed, inSync, applied, Recovered},
		"paused":                  {failed, at(stack.Paused, "", "", 0), stack.Run{}, ""},
	} {
		if event, ok := Decide(c.before, c.after, c.run); event.Kind != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, want %q", name, event.Kind, c.want)
		}
		again := c.after
		again.Message, again.Commit = "other words", "another commit"
		if event, ok := Decide(c.after, again, stack.Run{Drift: again.Drift}); ok {
			t.Errorf("%s: the same again sends %q", name, event.Kind)
		}
	}
}

func TestFilters(t *testing.T) {
	receiver := config.Notify{Events: []string{"drift", "backups_stale"}, Stacks: []string{"infra/prod/**"}}
	for event, want := range map[Event]bool{
		{Kind: Drift, Stack: "infra/prod/db"}:              true,
		{Kind: Drift, Stack: "infra/dev/db"}:               false,
		{Kind: Approval, Stack: "infra/prod/db"}:           false,
		{Kind: Approval, Stack: "infra/prod/db", Drift: 1}: true,
		{Kind: BackupsStale}:                               true,
	} {
		if event.wantedBy(receiver) != want || !event.wantedBy(config.Notify{}) {
			t.Errorf("%+v: want %t", event, want)
		}
	}
}
