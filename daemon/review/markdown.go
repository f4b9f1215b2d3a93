package review

import (
	"fmt"
	"slices"
	"strings"

	"driftless/daemon/phrase"
	"driftless/internal/line"
	"driftless/internal/stack"
)

// maxText is the most characters shown of a name, an address or a message.
const maxText = 600

// code is the text as a code span. Only there and in code blocks do all forges leave text alone:
// escaping would not stop mentions, references and emoji.
func code(text string) string {
	text = line.Fit(text, maxText)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	// Runs of backticks are broken up, for a fence longer than they could be more than a forge reads as one.
	for strings.Contains(text, "``") {
		text = strings.ReplaceAll(text, "``", "` `")
	}
	return "`` " + text + " ``"
}

func link(label, url string) string {
	if url == "" {
		return label
	}
	return fmt.Sprintf("%s ([page](<%s>))", label, url)
}

// changeLines lists addresses and actions, never attributes, for a code block. Each line starts with
// a sign of ours, so none can close the block or be one of GitLab's quick actions.
func changeLines(plan stack.Plan, limit int) []string {
	changes := slices.Concat(phrase.DestructiveFirst(plan.Changes), plan.Outputs)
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
	return fmt.Sprintf("%s %s (%s)", phrase.Sign(change.Action), line.Fit(string(change.Address), maxText), line.Fit(phrase.Verb(change), maxText))
}
