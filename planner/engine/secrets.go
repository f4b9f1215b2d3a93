package engine

import (
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"driftless/internal/redact"
)

// sensitiveValues lists what a plan marks as sensitive, and what a known secret replaces: after
// a rotation the old value is in the state, where nothing need mark it.
func sensitiveValues(plan *tfjson.Plan, known *redact.Redactor) []string {
	changes := slices.Collect(maps.Values(plan.OutputChanges))
	for _, rc := range slices.Concat(plan.ResourceChanges, plan.ResourceDrift) {
		if rc.Change != nil {
			changes = append(changes, rc.Change)
		}
	}
	var found []string
	for _, c := range changes {
		before, after := sides(c)
		found = append(found, slices.Concat(before.Secrets(), after.Secrets(), rotated(c.Before, c.After, known))...)
	}
	found = slices.DeleteFunc(found, func(value string) bool { return len(value) < minFound })
	slices.Sort(found)
	return slices.Compact(found)
}

// rotated walks two decoded JSON values side by side.
func rotated(before, after any, known *redact.Redactor) []string {
	var found []string
	switch was := before.(type) {
	case string:
		if is, _ := after.(string); is != was && known.Text(is) != is {
			found = append(found, was)
		}
	case map[string]any:
		is, _ := after.(map[string]any)
		for key, value := range was {
			found = append(found, rotated(value, is[key], known)...)
		}
	case []any:
		is, _ := after.([]any)
		for i := range min(len(was), len(is)) {
			found = append(found, rotated(was[i], is[i], known)...)
		}
	}
	return found
}
