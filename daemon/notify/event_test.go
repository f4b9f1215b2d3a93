package notify

import (
	"errors"
	"slices"
	"testing"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

func at(status stack.Status, reason stack.Reason, plan stack.PlanID, drift int) api.Stack {
	s := api.Stack{ID: "infra/db", Condition: stack.Condition{Status: status, Reason: reason}, Drift: drift}
	if plan != "" {
		s.Plan = &stack.PlanSummary{ID: plan}
	}
	return s
}

func TestTheNewsInARun(t *testing.T) {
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
		"drift undone by hand":    {drifted, inSync, stack.Run{}, ""},
		"held":                    {inSync, held, stack.Run{}, Approval},
		"superseded":              {held, at(stack.NeedsApproval, stack.ReasonManual, "b", 0), stack.Run{}, Approval},
		"approved":                {held, inSync, applied, ""},
		"rejected":                {held, rejected, stack.Run{}, ""},
		"reverted":                {rejected, inSync, stack.Run{}, ""},
		"blocked":                 {held, at(stack.Blocked, stack.ReasonPolicy, "a", 0), stack.Run{}, Blocked},
		"another step fails":      {failed, at(stack.Failed, stack.ReasonApply, "", 0), stack.Run{}, Failed},
		"paused":                  {failed, at(stack.Paused, "", "", 0), stack.Run{}, ""},
	} {
		if kind := kindOf(c.before, c.after, c.run); kind != c.want {
			t.Errorf("%s: got %q, want %q", name, kind, c.want)
		}
		again := c.after
		again.Message, again.Commit = "other words", "another commit"
		if kind := kindOf(c.after, again, stack.Run{Drift: again.Drift}); kind != "" {
			t.Errorf("%s: the same again sends %q", name, kind)
		}
	}
}

func TestRecoveryIsToldOnceWhateverLiesBetween(t *testing.T) {
	inSync, held := at(stack.InSync, "", "", 0), at(stack.NeedsApproval, stack.ReasonDestructive, "a", 0)
	blocked, drifted := at(stack.Blocked, stack.ReasonProtected, "a", 0), at(stack.Drifted, stack.ReasonFlapping, "a", 1)
	dir := t.TempDir()
	restarted := func() *Outbox {
		o := New(dir, func(_ string, err error) { t.Error(err) })
		rig.Check(t, o.Configure("", []config.Notify{{Kind: "webhook", URL: "http://127.0.0.1"}}))
		return o
	}
	statuses := []api.Stack{inSync, blocked, held, inSync, held, inSync, drifted, inSync, blocked}
	for i, after := range statuses[1:] {
		rig.Check(t, restarted().Observe(statuses[i], after, stack.Run{}))
	}
	o := restarted()
	rig.Check(t, errors.Join(o.Dropped(blocked.ID), o.Dropped("infra/other")))
	var told []Kind
	for _, number := range o.routes[0].queue.oldest(maxQueued) {
		event, err := o.routes[0].queue.read(number)
		rig.Check(t, err)
		told = append(told, event.Kind)
	}
	if want := []Kind{Blocked, Approval, Recovered, Approval, Drift, Recovered, Blocked, Recovered}; !slices.Equal(told, want) {
		t.Errorf("told %v, want %v", told, want)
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
