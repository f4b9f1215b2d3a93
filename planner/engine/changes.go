package engine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"driftless/internal/diff"
	"driftless/internal/redact"
	"driftless/internal/stack"
)

// Changes reduces the JSON of the engine's plan to a plan that is safe to show. It teaches secrets
// the values that the plan marks as sensitive, and returns them, for the apply may print them.
func Changes(file io.ReaderAt, secrets *redact.Redactor) (*stack.Plan, []string, error) {
	found, err := sensitiveValues(file, secrets)
	if err != nil {
		return nil, nil, err
	}
	secrets.Add(found...)
	plan := &stack.Plan{Changes: []stack.Change{}, Drift: []stack.Change{}, Outputs: []stack.Change{}}
	var unjudged error
	keep := func(list *[]stack.Change, c stack.Change, err error) {
		if unjudged = cmp.Or(unjudged, err); c.Action != stack.NoOp || c.Imported || c.MovedFrom != "" {
			*list = append(*list, c)
		}
	}
	into := func(list *[]stack.Change) eachResource {
		return func(rc resourceChange) {
			if rc.Mode == tfjson.ManagedResourceMode {
				c, err := reduceResource(rc, secrets)
				keep(list, c, err)
			}
		}
	}
	raw := planJSON{Changes: into(&plan.Changes), Drift: into(&plan.Drift)}
	err = raw.read(file)
	for _, name := range slices.Sorted(maps.Keys(raw.Outputs)) {
		c, err := reduce(stack.Address("output."+name), raw.Outputs[name], secrets)
		keep(&plan.Outputs, c, err)
	}
	if err = cmp.Or(err, unjudged); err != nil {
		return nil, nil, err
	}
	return plan, found, nil
}

func reduceResource(rc resourceChange, secrets *redact.Redactor) (stack.Change, error) {
	change, err := reduce(rc.Address, rc.Change, secrets)
	change.Type, change.Deposed, change.Imported = rc.Type, rc.Deposed != "", rc.Change.Importing != nil
	change.Tainted = rc.Reason == tfjson.ActionReasonReplaceBecauseTainted
	if rc.PreviousAddress != rc.Address {
		change.MovedFrom = rc.PreviousAddress
	}
	return change, err
}

func reduce(address stack.Address, c plannedChange, secrets *redact.Redactor) (stack.Change, error) {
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
	before, after := c.sides()
	change.Attributes = diff.Attributes(before, after, secrets.Text)
	for i, attribute := range change.Attributes {
		change.Attributes[i].ForcesReplace = forcesReplace(c, attribute.Path)
	}
	return change, nil
}

func forcesReplace(c plannedChange, path string) bool {
	return slices.ContainsFunc(c.ReplacePaths, func(steps []jsontext.Value) bool {
		var text strings.Builder
		for _, step := range steps {
			if key := ""; json.Unmarshal(step, &key) == nil {
				text.WriteString("." + key)
			} else {
				fmt.Fprintf(&text, "[%s]", step)
			}
		}
		rest, found := strings.CutPrefix("."+path, text.String())
		return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
