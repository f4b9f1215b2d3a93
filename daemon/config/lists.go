package config

import (
	"github.com/bmatcuk/doublestar/v4"

	"driftless/internal/hclfile"
)

// notEmpty reads a list whose absence lifts a restriction. An empty one would lift it too, which
// is the opposite of what it says.
func notEmpty(b *hclfile.Body, key string, into *[]string) {
	if b.Strings(key, into) && len(*into) == 0 {
		b.Fail(key, "%s is an empty list; fill it, or remove the key to lift the restriction", key)
	}
}

func globs(b *hclfile.Body, key string, into *[]string) {
	notEmpty(b, key, into)
	for i, pattern := range *into {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			b.Fail(key, "%s: item %d is not a valid glob", key, i+1)
		}
	}
}

// label is a block's label, which is one of the choices.
func label(b *hclfile.Body, choices ...string) string {
	if err := hclfile.Among(b.Label, choices...); err != nil {
		b.Fail("", "the label of this block %s", err)
	}
	return b.Label
}
