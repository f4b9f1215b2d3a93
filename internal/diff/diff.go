// Package diff compares two values of a resource or an output, attribute by attribute, as text that
// is safe to show.
package diff

import (
	"maps"
	"reflect"
	"slices"

	"driftless/internal/redact"
	"driftless/internal/stack"
)

// What stands in for a value that is not shown.
const (
	Hidden  = "(sensitive)"
	Pending = "(known after apply)"
)

// Attributes lists the values that differ, ordered by path: tags.team, rules[0].port, or "" for a
// value that has no parts. A path that is sensitive on either side is hidden on both.
//
// Every string, number and key is passed through mask. Masking the result instead would miss a
// secret that was quoted or cut short.
func Attributes(before, after Side, mask func(string) string) []stack.AttributeDiff {
	was, is := before.decode(), after.decode()
	// The engines mark where a secret was put, and not where a provider copied it: terraform_data
	// repeats its input as an unmarked output.
	var copies redact.Redactor
	was.secrets(copies.Add)
	is.secrets(copies.Add)
	d := differ{mask: func(text string) string { return copies.Text(mask(text)) }}
	d.compare("", was, is)
	return d.found
}

type differ struct {
	mask  func(string) string
	found []stack.AttributeDiff
}

func (d *differ) compare(path string, before, after node) {
	if same(before, after) {
		return
	}
	count := len(d.found)
	if !isTrue(before.sensitive) && !isTrue(after.sensitive) && !isTrue(after.unknown) {
		switch {
		case bothAre[map[string]any](before, after):
			d.compareObjects(path, before, after)
			if before.value != nil && after.value != nil {
				return // What is left is a null against a missing key.
			}
		case bothAre[[]any](before, after):
			d.compareLists(path, before, after)
		}
	}
	if len(d.found) == count {
		d.report(path, before, after)
	}
}

func same(before, after node) bool {
	return !anyTrue(after.unknown) && reflect.DeepEqual(before.value, after.value)
}

// bothAre reports whether one side is a T, and the other a T or nothing.
func bothAre[T any](before, after node) bool {
	_, was := before.value.(T)
	_, is := after.value.(T)
	return (was || is) && (was || before.value == nil) && (is || after.value == nil)
}

func (d *differ) compareObjects(path string, before, after node) {
	var keys []string
	for _, value := range []any{before.value, after.value, after.unknown} {
		object, _ := value.(map[string]any)
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if was, is := before.field(key), after.field(key); !same(was, is) {
			d.compare(fieldPath(path, d.mask(key)), was, is)
		}
	}
}

func (d *differ) compareLists(path string, before, after node) {
	// Passing over a common tail shows an insertion as one element, and not as all that follow it.
	wasEnd, isEnd := before.length(), after.length()
	for wasEnd > 0 && isEnd > 0 && same(before.element(wasEnd-1), after.element(isEnd-1)) {
		wasEnd, isEnd = wasEnd-1, isEnd-1
	}
	for i := range max(wasEnd, isEnd) {
		var was, is node
		if i < wasEnd {
			was = before.element(i)
		}
		if i < isEnd {
			is = after.element(i)
		}
		d.compare(elementPath(path, i), was, is)
	}
}

func (d *differ) report(path string, before, after node) {
	hide := anyTrue(before.sensitive) || anyTrue(after.sensitive)
	show := func(n node) string {
		switch {
		case anyTrue(n.unknown):
			return Pending
		case n.value == nil:
			return ""
		case hide:
			return Hidden
		}
		return d.render(n.value)
	}
	was, is := shorten(show(before), show(after))
	d.found = append(d.found, stack.AttributeDiff{Path: path, Before: was, After: is})
}
