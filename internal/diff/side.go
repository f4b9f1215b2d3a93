package diff

import (
	"bytes"
	"encoding/json"
)

// Side is a value and its masks as a plan's JSON has them: a mask is true, or mirrors the value.
// Any of the three may be empty.
type Side struct {
	Value, Sensitive, Unknown json.RawMessage
}

// Secrets returns the strings and numbers that the side marks as sensitive.
func (s Side) Secrets() []string {
	var all []string
	if anyTrue(decode(s.Sensitive)) { // Most have no marks, and their values need no decoding.
		s.decode().secrets(func(found ...string) { all = append(all, found...) })
	}
	return all
}

// Replaced returns the strings of one side in whose place the other has another that fits.
func Replaced(before, after Side, fits func(string) bool) []string {
	if bytes.Equal(before.Value, after.Value) {
		return nil
	}
	return node{value: decode(before.Value)}.replaced(node{value: decode(after.Value)}, fits)
}

func (n node) replaced(by node, fits func(string) bool) (found []string) {
	switch was := n.value.(type) {
	case string:
		if is, _ := by.value.(string); is != was && fits(is) {
			found = append(found, was)
		}
	case map[string]any:
		for key := range was {
			found = append(found, n.field(key).replaced(by.field(key), fits)...)
		}
	case []any:
		for i := range was {
			found = append(found, n.element(i).replaced(by.element(i), fits)...)
		}
	}
	return found
}

// node is a part of a Side, decoded.
type node struct{ value, sensitive, unknown any }

func (s Side) decode() node {
	return node{value: decode(s.Value), sensitive: decode(s.Sensitive), unknown: decode(s.Unknown)}
}

// decode keeps numbers exact. What is not JSON comes to true, which as a mask hides everything.
func decode(raw json.RawMessage) any {
	if len(raw) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return true
	}
	return value
}

func (n node) field(key string) node {
	return n.part(func(value any) (any, bool) {
		object, ok := value.(map[string]any)
		return object[key], ok
	})
}

func (n node) element(i int) node {
	return n.part(func(value any) (any, bool) {
		list, ok := value.([]any)
		if i >= len(list) {
			return nil, ok
		}
		return list[i], ok
	})
}

// part steps into the value and its masks. A mask of another shape than the value covers all of it.
func (n node) part(step func(any) (any, bool)) node {
	inside := func(mask any) any {
		if part, fits := step(mask); fits {
			return part
		}
		return anyTrue(mask)
	}
	value, _ := step(n.value)
	return node{value: value, sensitive: inside(n.sensitive), unknown: inside(n.unknown)}
}

func (n node) length() int {
	list, _ := n.value.([]any)
	return len(list)
}

func (n node) secrets(add func(...string)) {
	if !anyTrue(n.sensitive) {
		return
	}
	switch value := n.value.(type) {
	case string:
		add(value)
	case json.Number:
		add(value.String())
	case map[string]any:
		for key := range value {
			n.field(key).secrets(add)
		}
	case []any:
		for i := range value {
			n.element(i).secrets(add)
		}
	}
}

func isTrue(mask any) bool {
	set, _ := mask.(bool)
	return set
}

func anyTrue(mask any) bool {
	switch parts := mask.(type) {
	case map[string]any:
		for _, part := range parts {
			if anyTrue(part) {
				return true
			}
		}
	case []any:
		for _, part := range parts {
			if anyTrue(part) {
				return true
			}
		}
	}
	return isTrue(mask)
}
