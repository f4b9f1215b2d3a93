package engine

import (
	"reflect"
	"strings"
	"testing"

	"driftless/internal/redact"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

const samplePlan = `{"format_version":"1.2","planned_values":{"root_module":{"resources":[{"address":"t.decoy"}]}},
"resource_drift":[{"address":"t.gone","mode":"managed","type":"t","change":{"actions":["delete"],"before":{},"after":null}}],
"resource_changes":[
 {"address":"t.copy","mode":"managed","type":"t","change":{"actions":["update"],"before":{"a":"x"},"after":{"a":"is canary-1"}}},
 {"address":"t.same","mode":"managed","type":"t","change":{"actions":["no-op"],"before":{"p":"canary-1"},"after":{"p":"canary-1"},"after_sensitive":{"p":true}}},
 {"address":"data.t.read","mode":"data","type":"t","change":{"actions":["read"]}},
 {"address":"t.new","previous_address":"t.old","mode":"managed","type":"t","action_reason":"replace_because_tainted",
  "change":{"actions":["create","delete"],"before":{"l":[9007199254740993]},"after":{"l":[9007199254740995]},"replace_paths":[["l",0]]}},
 {"address":"t.found","mode":"managed","type":"t","change":{"actions":["no-op"],"importing":{"id":"i"}}}],
"output_changes":{"same":{"actions":["no-op"]},"o":{"actions":["create"],"before":null,"after":1}}}`

func TestChangesOfAPlan(t *testing.T) {
	plan, found, err := Changes(strings.NewReader(samplePlan), &redact.Redactor{})
	rig.Check(t, err)
	want := &stack.Plan{
		Changes: []stack.Change{
			// The secret is marked only further on.
			{Address: "t.copy", Type: "t", Action: stack.Update, Attributes: []stack.AttributeDiff{{Path: "a", Before: `"x"`, After: `"is ***"`}}},
			{Address: "t.new", Type: "t", Action: stack.Replace, MovedFrom: "t.old", Tainted: true, Attributes: []stack.AttributeDiff{
				{Path: "l[0]", Before: "9007199254740993", After: "9007199254740995", ForcesReplace: true}}},
			{Address: "t.found", Type: "t", Action: stack.NoOp, Imported: true},
		},
		Drift:   []stack.Change{{Address: "t.gone", Type: "t", Action: stack.Delete, Attributes: []stack.AttributeDiff{{Before: "{}"}}}},
		Outputs: []stack.Change{{Address: "output.o", Action: stack.Create, Attributes: []stack.AttributeDiff{{After: "1"}}}},
	}
	if !reflect.DeepEqual(plan, want) || !reflect.DeepEqual(found, []string{"canary-1"}) {
		t.Errorf("got %+v with the secrets %q", plan, found)
	}
}

func TestAPlanThatIsNotUnderstoodWholeIsRefused(t *testing.T) {
	cases := []string{
		strings.Replace(samplePlan, `"1.2"`, `"2.0"`, 1),
		strings.Replace(samplePlan, `["update"]`, `["transmute"]`, 1),
		strings.Replace(samplePlan, `["update"]`, `"canary"`, 1),
		`{"format_version":"1.2","resource_changes":{"canary":{}}}`, `{"format_version":"1.2","resource_changes":"canary"}`, `null`,
	}
	for end := range len(samplePlan) {
		cases = append(cases, samplePlan[:end])
	}
	for _, text := range cases {
		if plan, _, err := Changes(strings.NewReader(text), &redact.Redactor{}); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gives %+v, %v", text, plan, err)
		}
	}
}
