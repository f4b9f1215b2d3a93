package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
	"driftless/sources/forge"
)

// report is what a pull request would do to one source's stacks.
type report struct {
	Source, Commit string
	Stacks         []stackReport
	// Unplanned counts the stacks that it affects too, and that were too many to plan.
	Unplanned int
}

// stackReport is one stack's plan, and what the gates will say of it after the merge.
type stackReport struct {
	ID stack.ID
	// URL is the stack's page, or empty.
	URL     string
	Plan    stack.Plan
	Verdict stack.Condition
	Notes   []string
}

// headline is the verdict in a few words, none of them a user's.
func (s stackReport) headline() string {
	if api.Deferred(s.Verdict) {
		return "Can be planned only after the merge"
	}
	counts := phrase.Counts(s.Plan.Summary())
	switch s.Verdict.Status {
	case stack.Failed:
		return fmt.Sprintf("Cannot be planned (%s)", s.Verdict.Reason)
	case stack.Blocked:
		return fmt.Sprintf("Will be blocked (%s): %s", s.Verdict.Reason, counts)
	case stack.NeedsApproval:
		return fmt.Sprintf("Will need approval (%s): %s", s.Verdict.Reason, counts)
	case stack.Waiting:
		return fmt.Sprintf("Will wait (%s): %s", s.Verdict.Reason, counts)
	case stack.InSync:
		if s.Plan.Empty() {
			return "No changes"
		}
		return "Will be applied: " + counts
	}
	return fmt.Sprintf("Will not be applied (%s): %s", cmp.Or(string(s.Verdict.Reason), string(s.Verdict.Status)), counts)
}

// maxChanges is the most changes listed for a stack.
const maxChanges = 200

// comment starts no comment for a pull request that affects no stack, but corrects an earlier one.
func (r report) comment() forge.Comment {
	return forge.Comment{Key: stack.ID(r.Source).Slug(), Markdown: r.markdown(), OnlyUpdate: len(r.Stacks) == 0}
}

// markdown lists fewer and fewer changes until the comment fits, and then fewer stacks. The worst
// verdicts and the destructive changes come first, and so are the last to go.
func (r report) markdown() string {
	stacks := slices.Clone(r.Stacks)
	slices.SortStableFunc(stacks, func(a, b stackReport) int { return a.rank() - b.rank() })
	for changes, shown := maxChanges, len(stacks); ; {
		text := r.render(stacks[:shown], changes)
		switch {
		case len(text) <= forge.MaxComment:
			return text
		case changes > 0:
			changes /= 2
		default:
			shown = shown * 3 / 4
		}
	}
}

func (s stackReport) rank() int {
	if s.Verdict.Status == stack.InSync && s.Plan.Empty() {
		return len(stack.Statuses())
	}
	return slices.Index(stack.Statuses(), s.Verdict.Status)
}

func (r report) render(stacks []stackReport, changes int) string {
	paragraphs := []string{fmt.Sprintf("### driftless: %s at %s", code(r.Source), code(phrase.Commit(r.Commit)))}
	if len(r.Stacks) == 0 {
		paragraphs = append(paragraphs, "This pull request no longer affects any stack.")
	}
	for _, s := range stacks {
		paragraphs = append(paragraphs, s.render(r.Commit, changes)...)
	}
	if left := len(r.Stacks) - len(stacks); left > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Stacks that do not fit in this comment: %d. The commit's statuses have their verdicts.", left))
	}
	if r.Unplanned > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("**Stacks that are affected too, and were not planned: %d.** %s plans one.",
			r.Unplanned, code("driftless plan STACK --ref "+r.Commit)))
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (s stackReport) render(commit string, limit int) []string {
	paragraphs := []string{"#### " + link(code(string(s.ID)), s.URL), "**" + s.headline() + "**"}
	switch {
	case s.quotesValues():
		paragraphs = append(paragraphs, "The cause may quote values, so it is not shown here. To see it: "+
			code("driftless plan "+s.ID.ShellWord()+" --ref "+commit))
	case s.Verdict.Message != "" && s.Verdict.Status != stack.InSync:
		paragraphs = append(paragraphs, code(s.Verdict.Message))
	}
	for _, note := range s.Notes {
		paragraphs = append(paragraphs, "Note: "+code(note))
	}
	if lines := changeLines(s.Plan, limit); len(lines) > 0 {
		paragraphs = append(paragraphs, "```diff\n"+strings.Join(lines, "\n")+"\n```")
	}
	return paragraphs
}

// quotesValues reports whether the verdict's message comes from an engine, a provider or a policy.
// Those of the gates and of the manifest's parser name only addresses and keys.
func (s stackReport) quotesValues() bool {
	return s.Verdict.Reason == stack.ReasonPolicy || s.Verdict.Status == stack.Failed && s.Verdict.Reason != stack.ReasonManifest
}
