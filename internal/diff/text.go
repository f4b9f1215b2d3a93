package diff

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxText is the most bytes of a value that are shown.
	maxText = 2000
	// margin is how many bytes are shown on each side of the part of a long value that differs.
	margin = 60
)

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func fieldPath(path, key string) string {
	switch {
	case !identifier.MatchString(key):
		return path + "[" + strconv.Quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

func elementPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// render writes a value on one line, with no control characters.
func (d *differ) render(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return strconv.Quote(d.mask(v))
	case json.Number:
		return d.mask(v.String())
	case bool:
		return strconv.FormatBool(v)
	case []any:
		for _, element := range v {
			parts = append(parts, d.render(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, d.render(key)+" = "+d.render(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

// shorten cuts long texts down to the part in which they differ.
func shorten(before, after string) (string, string) {
	if len(before) <= maxText && len(after) <= maxText {
		return before, after
	}
	head, tail, shortest := 0, 0, min(len(before), len(after))
	for head < shortest && before[head] == after[head] {
		head++
	}
	for head+tail < shortest && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	cut := func(text string) string {
		start := max(0, head-margin)
		end := min(len(text), len(text)-tail+margin, start+maxText)
		// A cut may fall inside a character, and a clone lets go of the long text.
		short := strings.Clone(strings.ToValidUTF8(text[start:end], ""))
		if start > 0 {
			short = "…" + short
		}
		if end < len(text) {
			short += "…"
		}
		return short
	}
	return cut(before), cut(after)
}
