package convert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// field is a part of an object that remembers whether it was taken. What nobody takes is
// reported, so that no field is dropped in silence, not even one that a later version adds.
type field struct {
	path     string
	raw      json.RawMessage
	taken    bool
	children map[string]*field
	elements []*field
}

// fields gives a fresh view of the object.
func (o Object) fields() *field { return &field{raw: o.data} }

func (f *field) open() {
	if f.children != nil {
		return
	}
	f.children = map[string]*field{}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(f.raw, &members) // What is no object has no members.
	for name, raw := range members {
		child := &field{path: f.path + "." + name, raw: raw}
		if f.path == "" {
			child.path = name
		}
		f.children[name] = child
	}
}

// at is the field at these keys, which is empty if there is none.
func (f *field) at(keys ...string) *field {
	for _, key := range keys {
		f.open()
		if f.children[key] == nil {
			f.children[key] = &field{path: f.path + "." + key}
		}
		f = f.children[key]
	}
	return f
}

func (f *field) empty() bool {
	return slices.Contains([]string{"", "null", `""`, "{}", "[]"}, string(bytes.TrimSpace(f.raw)))
}

// take reads a field. One of another type stays, and so is reported.
func take[T any](f *field) T {
	var value, none T
	if json.Unmarshal(f.raw, &value) != nil {
		return none
	}
	f.taken = true
	return value
}

func (f *field) text() string { return take[string](f) }

// members lists an object's fields by name.
func (f *field) members() map[string]*field {
	f.open()
	return f.children
}

// items lists an array's elements.
func (f *field) items() []*field {
	if f.elements == nil {
		var elements []json.RawMessage
		_ = json.Unmarshal(f.raw, &elements) // What is no array has no elements.
		for i, raw := range elements {
			f.elements = append(f.elements, &field{path: fmt.Sprintf("%s[%d]", f.path, i), raw: raw})
		}
	}
	return f.elements
}

// left lists the paths of what holds something and was not taken.
func (f *field) left() (paths []string) {
	if f.taken || f.empty() {
		return nil
	}
	opened := len(f.elements) > 0
	for _, name := range slices.Sorted(maps.Keys(f.children)) {
		opened = opened || f.children[name].raw != nil
		paths = append(paths, f.children[name].left()...)
	}
	for _, element := range f.elements {
		paths = append(paths, element.left()...)
	}
	if !opened {
		return []string{f.path}
	}
	return paths
}
