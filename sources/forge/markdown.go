package forge

import (
	"fmt"
	"slices"
	"strings"

	"driftless/internal/line"
	"driftless/internal/stack"
)

// maxText is the most characters shown of a name, an address or a message.
const maxText = 600

// code is the text as a code span. Only there and in code blocks do all forges leave text alone:
// escaping would not stop mentions, references and emoji.
func code(text string) string {
	text, fence := line.Fit(text, maxText), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 { // Or a backtick at either end would join the fence.
		text = " " + text + " "
	}
	return fence + text + fence
}

func link(label, url string) string {
	if url == "" {
		return label
	}
	return fmt.Sprintf("%s ([page](<%s>))", label, url)
}

// changeLines lists addresses and actions, never attributes, for a code block. Each line starts with
// words of ours, so none can close the block or be one of GitLab's quick actions.
func changeLines(plan stack.Plan, limit int) []string {
	var destructive, others []stack.Change
	for _, change := range slices.Concat(plan.Changes, plan.Outputs) {
		if change.Action.Destroys() && !strings.HasPrefix(string(change.Address), "output.") {
			destructive = append(destructive, change)
		} else {
			others = append(others, change)
		}
	}
	changes := slices.Concat(destructive, others)
	var lines []string
	for _, change := range changes[:min(limit, len(changes))] {
		lines = append(lines, changeLine(change))
	}
	if left := len(changes) - len(lines); left > 0 {
		lines = append(lines, fmt.Sprintf("# not listed: %d", left))
	}
	return lines
}

func changeLine(change stack.Change) string {
	sign, action := "!", string(change.Action)
	switch {
	case change.Action.Destroys():
		sign = "-"
	case change.Action.Creates():
		sign = "+"
	case change.Action == stack.NoOp:
		action = "keep"
	}
	text := fmt.Sprintf("%s %-7s %s", sign, action, line.Fit(string(change.Address), maxText))
	if change.MovedFrom != "" {
		text += " (moved from " + line.Fit(string(change.MovedFrom), maxText) + ")"
	}
	if change.Imported {
		text += " (imported)"
	}
	if change.Deposed {
		text += " (deposed)"
	}
	return text
}
