package state

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"driftless/internal/diff"
	"driftless/internal/stack"
)

// Supported engines list what a provider calls sensitive under sensitive_attributes. Older ones
// did not, and `state pull` stamps their states with its own version, so nothing tells them apart.
// For those states' sake, what is named like a secret is hidden too.
var secretType = regexp.MustCompile(`password|secret|token|private_key|credential|sensitive|ssm_parameter|access_key|api_key|account_key|random_bytes`)

// step is one step of a path: an attribute's name, or a key or index beside its type.
type step struct {
	Value json.RawMessage `json:"value"`
}

func (s step) key() string {
	var index step
	if json.Unmarshal(s.Value, &index) == nil {
		s = index
	}
	var name string
	if json.Unmarshal(s.Value, &name) == nil {
		return name
	}
	return string(s.Value)
}

// hidden wraps a part of a decoded value that is sensitive.
type hidden struct{ value any }

// markedSide is the attributes with the marks that the engine wrote, or nothing if it wrote none.
func (inst instance) markedSide() (diff.Side, error) {
	if len(inst.Sensitive) == 0 {
		return diff.Side{}, nil
	}
	return inst.side(func(map[string]any) {})
}

// guardedSide is the attributes with the engine's marks, and those that it may have left out.
func (inst instance) guardedSide(resourceType string) (diff.Side, error) {
	if resourceType == "terraform_data" { // Its output is its input, without the marks.
		for _, path := range inst.Sensitive {
			if len(path) > 0 && path[0].key() == "input" {
				inst.Sensitive = append(inst.Sensitive, append([]step{{Value: []byte(`"output"`)}}, path[1:]...))
			}
		}
	}
	all := inst.Flat != nil || len(inst.Sensitive) == 0 && secretType.MatchString(resourceType)
	return inst.side(func(attributes map[string]any) { hideByName(attributes, all) })
}

func (inst instance) side(guard func(attributes map[string]any)) (diff.Side, error) {
	var attributes map[string]any
	if raw := inst.attributes(); raw != nil {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(&attributes); err != nil {
			return diff.Side{}, err
		}
	}
	var marked any = attributes
	for _, path := range inst.Sensitive {
		marked = hide(marked, path)
	}
	guard(attributes)
	value, mask := split(marked)
	// Both came from JSON, and so marshal.
	valueJSON, _ := json.Marshal(value)
	maskJSON, _ := json.Marshal(mask)
	return diff.Side{Value: valueJSON, Sensitive: maskJSON}, nil
}

// hide marks the end of the path, or the last part of the value that the path leads to.
func hide(value any, path []step) any {
	if len(path) == 0 {
		return hidden{value}
	}
	key := path[0].key()
	switch parts := value.(type) {
	case hidden:
		return value
	case map[string]any:
		part, found := parts[key]
		switch {
		case typed(parts) && found: // The key may be this layer's or the value's own.
			return hidden{value}
		case typed(parts):
			parts["value"] = hide(parts["value"], path)
			return parts
		case found:
			parts[key] = hide(part, path[1:])
			return parts
		}
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(parts) {
			parts[i] = hide(parts[i], path[1:])
			return parts
		}
	}
	return hidden{value}
}

// typed reports whether the object is how a state holds an attribute of no fixed type: its value
// beside its type. The engines' paths do not count that layer.
func typed(object map[string]any) bool {
	if _, found := object["value"]; !found || len(object) != 2 {
		return false
	}
	text, _ := json.Marshal(object["type"]) // What does not marshal is no type.
	_, err := ctyjson.UnmarshalType(text)
	return err == nil
}

func hideByName(value any, all bool) {
	switch parts := value.(type) {
	case map[string]any:
		for key, part := range parts {
			if _, isFlag := part.(bool); !isFlag && (all || stack.SecretName(key)) {
				parts[key] = hidden{part}
			} else {
				hideByName(part, false)
			}
		}
	case []any:
		for _, part := range parts {
			hideByName(part, false)
		}
	}
}

// split parts a marked value into the value itself and a mask that mirrors it.
func split(marked any) (value, mask any) {
	switch parts := marked.(type) {
	case hidden:
		value, _ = split(parts.value)
		return value, true
	case map[string]any:
		if typed(parts) {
			return split(parts["value"])
		}
		values, masks := map[string]any{}, map[string]any{}
		for key, part := range parts {
			values[key], masks[key] = split(part)
		}
		return values, masks
	case []any:
		values, masks := make([]any, len(parts)), make([]any, len(parts))
		for i, part := range parts {
			values[i], masks[i] = split(part)
		}
		return values, masks
	}
	return marked, false
}
