package phrase

import (
	"testing"
	"time"

	"driftless/internal/stack"
)

func TestPhrases(t *testing.T) {
	now := time.Now()
	for _, c := range [][2]string{
		{Ago(time.Time{}, now), "never"},
		{Ago(now.Add(time.Millisecond), now), "just now"},
		{Ago(now.Add(-119*time.Second), now), "1m ago"},
		{Ago(now.Add(-47*time.Hour), now), "47h ago"},
		{Ago(now.Add(72*time.Hour), now), "in 3d"},
		{Took(stack.Run{Started: now}), ""},
		{Took(stack.Run{Started: now, Finished: now.Add(72400 * time.Millisecond)}), "1m12s"},
		{Counts(stack.PlanSummary{}), "no changes"},
		{Counts(stack.PlanSummary{Destroy: 2, Forget: 1, Outputs: 1}), "2 to destroy, 1 to forget, 1 output to change"},
		{Verb(stack.Change{Action: stack.Delete, Deposed: true}), "destroy, deposed"},
		{Verb(stack.Change{Action: stack.Update, Imported: true}), "update, import"},
		{Verb(stack.Change{Action: stack.NoOp, MovedFrom: "a.b"}), "moved from a.b"},
		{Value(stack.Value{JSON: []byte("{\n \"a\": [9223372036854775809, \"\\u003cé\"]}")}, false), `{"a":[9223372036854775809,"<é"]}`},
		{Value(stack.Value{JSON: []byte(`"canary"`), Sensitive: true}, false), "(sensitive)"},
		{Commit("9f2"), "9f2"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, not %q", c[0], c[1])
		}
	}
}
