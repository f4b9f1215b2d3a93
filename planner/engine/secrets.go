package engine

import (
	"io"
	"slices"

	"driftless/internal/diff"
	"driftless/internal/redact"
)

// minFound is the shortest value that is taken for a secret because a plan marks it. Shorter
// ones, such as "true" or a port inside a sensitive object, are hidden only where they are marked.
const minFound = 6

// sensitiveValues lists what a plan marks as sensitive, and what a known secret replaces: after
// a rotation the old value is in the state, where nothing need mark it.
func sensitiveValues(file io.ReaderAt, known *redact.Redactor) ([]string, error) {
	var found []string
	learn := func(c plannedChange) {
		before, after := c.sides()
		rotated := diff.Replaced(before, after, func(text string) bool { return known.Text(text) != text })
		found = append(found, slices.Concat(before.Secrets(), after.Secrets(), rotated)...)
	}
	ofResource := func(rc resourceChange) { learn(rc.Change) }
	plan := planJSON{Changes: ofResource, Drift: ofResource}
	err := plan.read(file)
	for _, output := range plan.Outputs {
		learn(output)
	}
	found = slices.DeleteFunc(found, func(value string) bool { return len(value) < minFound })
	slices.Sort(found)
	return slices.Compact(found), err
}
