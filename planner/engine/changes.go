package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"driftless/internal/diff"
	"driftless/internal/redact"
	"driftless/internal/stack"
)

// minFound is the shortest value that is taken for a secret because a plan marks it. Shorter
// ones, such as "true" or a port inside a sensitive object, are hidden only where they are marked.
const minFound = 6

// Changes reduces the engine's plan to one that is safe to show. It teaches secrets the values
// that the plan marks as sensitive, and returns them, for the apply may print them.
func Changes(raw *tfjson.Plan, secrets *redact.Redactor) (*stack.Plan, []string, error) {
	found := sensitiveValues(raw, secrets)
	secrets.Add(found...)
	plan := &stack.Plan{Outputs: []stack.Change{}}
	var err error
	if plan.Changes, err = resourceChanges(raw.ResourceChanges, secrets); err != nil {
		return nil, nil, err
	}
	if plan.Drift, err = resourceChanges(raw.ResourceDrift, secrets); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(raw.OutputChanges)) {
		change, err := reduce(stack.Address("output."+name), raw.OutputChanges[name], secrets)
		if err != nil {
			return nil, nil, err
		}
		if change.Action != stack.NoOp {
			plan.Outputs = append(plan.Outputs, change)
		}
	}
	return plan, found, nil
}

func resourceChanges(all []*tfjson.ResourceChange, secrets *redact.Redactor) ([]stack.Change, error) {
	changes := []stack.Change{}
	for _, rc := range all {
		if rc.Mode != tfjson.ManagedResourceMode || rc.Change == nil {
			continue
		}
		change, err := reduce(stack.Address(rc.Address), rc.Change, secrets)
		if err != nil {
			return nil, err
		}
		change.Type, change.Deposed = rc.Type, rc.DeposedKey != ""
		change.Imported = rc.Change.Importing != nil
		change.Tainted = rc.ActionReason == tfjson.ActionReasonReplaceBecauseTainted
		if rc.PreviousAddress != rc.Address {
			change.MovedFrom = stack.Address(rc.PreviousAddress)
		}
		if change.Action != stack.NoOp || change.Imported || change.MovedFrom != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func reduce(address stack.Address, c *tfjson.Change, secrets *redact.Redactor) (stack.Change, error) {
	change := stack.Change{Address: address}
	has := func(action tfjson.Action) bool { return slices.Contains(c.Actions, action) }
	switch {
	case has(tfjson.ActionDelete) && has(tfjson.ActionCreate):
		change.Action = stack.Replace
	case has(tfjson.ActionDelete):
		change.Action = stack.Delete
	case has(tfjson.ActionForget) && has(tfjson.ActionCreate):
		change.Action = stack.Recreate
	case c.Actions.Forget():
		change.Action = stack.Forget
		return change, nil
	case c.Actions.Create():
		change.Action = stack.Create
	case c.Actions.Update():
		change.Action = stack.Update
	case c.Actions.NoOp():
		change.Action = stack.NoOp
		return change, nil
	default:
		return change, fmt.Errorf("the plan has the action %q for %s, which this version of driftless cannot judge", c.Actions, address)
	}
	before, after := sides(c)
	change.Attributes = diff.Masked(before, after, secrets.Text)
	for i, attribute := range change.Attributes {
		change.Attributes[i].ForcesReplace = forcesReplace(c, attribute.Path)
	}
	return change, nil
}

func sides(c *tfjson.Change) (before, after diff.Side) {
	return diff.Side{Value: encode(c.Before), Sensitive: encode(c.BeforeSensitive)},
		diff.Side{Value: encode(c.After), Sensitive: encode(c.AfterSensitive), Unknown: encode(c.AfterUnknown)}
}

func encode[T any](decoded T) json.RawMessage {
	data, _ := json.Marshal(decoded) // It came from JSON.
	return data
}

func forcesReplace(c *tfjson.Change, path string) bool {
	return slices.ContainsFunc(c.ReplacePaths, func(steps any) bool {
		parts, _ := steps.([]any)
		var text strings.Builder
		for _, step := range parts {
			if key, isKey := step.(string); isKey {
				text.WriteString("." + key)
			} else {
				fmt.Fprintf(&text, "[%v]", step)
			}
		}
		rest, found := strings.CutPrefix("."+path, text.String())
		return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
