// Package phrase puts plans, times and statuses into the words that commands and pages share.
// What it returns is plain text, which each medium escapes in its own way.
package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// DestructiveFirst returns the changes in the order in which to review them: what destroys, what
// forgets, what changes, what is new.
func DestructiveFirst(changes []stack.Change) []stack.Change {
	order := []stack.Action{stack.Delete, stack.Replace, stack.Recreate, stack.Forget, stack.Update, stack.Create, stack.NoOp}
	return slices.SortedStableFunc(slices.Values(changes), func(a, b stack.Change) int {
		return cmp.Compare(slices.Index(order, a.Action), slices.Index(order, b.Action))
	})
}

// Sign is the engine's own mark for an action.
func Sign(action stack.Action) string {
	switch action {
	case stack.Create:
		return "+"
	case stack.Update:
		return "~"
	case stack.Delete:
		return "-"
	case stack.Replace:
		return "-/+"
	case stack.Forget:
		return "."
	case stack.Recreate:
		return "./+"
	default:
		return ">"
	}
}

// Verb says what a plan's change does, and why if the plan knows: "replace, tainted".
func Verb(c stack.Change) string {
	var words []string
	say := func(applies bool, text string) {
		if applies {
			words = append(words, text)
		}
	}
	say(c.Action == stack.Delete, "destroy")
	say(c.Action == stack.Recreate, "forget and create")
	say(c.Action != stack.Delete && c.Action != stack.Recreate && c.Action != stack.NoOp, string(c.Action))
	say(c.Imported, "import")
	say(c.MovedFrom != "", "moved from "+string(c.MovedFrom))
	say(c.Tainted, "tainted")
	say(c.Deposed, "deposed")
	return strings.Join(words, ", ")
}

// Happened says what became of a resource outside the engine, or between two states, where
// nothing is going to be done to it.
func Happened(c stack.Change) string {
	switch c.Action {
	case stack.Create:
		return "added"
	case stack.Delete:
		return "gone"
	default:
		return "changed"
	}
}

// Counts is a plan in a sentence: "1 to add, 2 to destroy".
func Counts(sum stack.PlanSummary) string {
	var parts []string
	say := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, what))
		}
	}
	say(sum.Add, "add")
	say(sum.Change, "change")
	say(sum.Destroy, "destroy")
	say(sum.Move, "move")
	say(sum.Import, "import")
	say(sum.Forget, "forget")
	if sum.Outputs > 0 {
		parts = append(parts, Count(sum.Outputs, "output")+" to change")
	}
	return cmp.Or(strings.Join(parts, ", "), "no changes")
}

// Count is a number with its noun: "1 stack", "2 stacks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Commit shortens a commit's hash.
func Commit(hash string) string { return hash[:min(len(hash), 7)] }
