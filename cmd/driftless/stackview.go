package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// labelled is a status or a result with its reason, in the names that the manual uses.
func labelled[T ~string](name T, reason stack.Reason) cell {
	if reason == "" || string(reason) == string(name) {
		return text(name)
	}
	return text(string(name) + ": " + string(reason))
}

func conditionCell(c stack.Condition) cell {
	tints := map[stack.Status]colour{
		stack.InSync: green, stack.Blocked: red, stack.Failed: red, stack.NeedsApproval: yellow,
		stack.Drifted: magenta, stack.Waiting: cyan, stack.Pending: dim, stack.Paused: dim,
	}
	return labelled(c.Status, c.Reason).in(tints[c.Status])
}

// planCell is a plan in few characters: "7c1e9a42 +1 ~0 -1".
func planCell(sum *stack.PlanSummary) cell {
	if sum == nil {
		return cell{}
	}
	return text(fmt.Sprintf("%s +%d ~%d -%d", sum.ID, sum.Add, sum.Change, sum.Destroy))
}

// overview prints every stack on a line, and then whatever needs more words.
func (s *screen) overview(status api.Status) {
	now := time.Now()
	rows := [][]cell{heading("STACK", "STATUS", "PLAN", "COMMIT", "CHECKED")}
	for _, st := range status.Stacks {
		rows = append(rows, []cell{
			text(st.ID), conditionCell(st.Condition), planCell(st.Plan), text(phrase.Commit(st.Commit)),
			text(phrase.Ago(st.Checked, now)).in(dim), text(st.Activity).in(cyan),
		})
	}
	switch {
	case len(status.Stacks) > 0:
		s.table(rows)
	case slices.ContainsFunc(status.Sources, func(source api.Source) bool { return source.Commit == "" }):
		s.printf("No stacks are known, for a source has not been fetched. `driftless sync` tries now.\n")
	case len(status.Sources) > 0:
		s.printf("No stacks. A stack is a directory with a driftless.hcl; `driftless init` writes them.\n")
	default:
		s.printf("No sources. Give --config a file that has one, or run `driftless serve REPO`.\n")
	}
	for _, st := range status.Stacks {
		if (st.Message != "" && st.Status != stack.InSync) || len(st.Warnings) > 0 {
			s.printf("\n")
			s.standing(st)
		}
	}
	s.health(status)
}

// health prints what is wrong beyond the stacks.
func (s *screen) health(status api.Status) {
	report := func(title, message string) {
		if message != "" {
			s.printf("\n")
			s.trouble(title, message)
		}
	}
	for _, source := range status.Sources {
		report("Source "+source.Name+" cannot be read", source.Error)
		report("Source "+source.Name+" cannot report to its forge", source.ForgeError)
	}
	report("Backups are failing", status.Backups.Error)
	report("The configuration was not reloaded", status.ConfigError)
}

// standing prints a stack's status, with its message and warnings.
func (s *screen) standing(st api.Stack) {
	s.table([][]cell{{text(st.ID).in(bold), conditionCell(st.Condition), text(st.Activity).in(cyan)}})
	s.indented(st.Message)
	for _, warning := range st.Warnings {
		s.indented("warning: " + warning)
	}
}

// details prints all that is known of one stack.
func (s *screen) details(st api.Stack) {
	s.standing(st)
	s.printf("\n")
	plan, next, now := "", "", time.Now()
	if st.Plan != nil {
		plan = fmt.Sprintf("%s: %s", st.Plan.ID, phrase.Counts(*st.Plan))
	}
	if !st.NextCheck.IsZero() {
		next = phrase.Ago(st.NextCheck, now)
	}
	s.facts([][2]string{
		{"Plan", plan},
		{"Directory", st.Dir},
		{"Commit", phrase.Commit(st.Commit)},
		{"Applied", phrase.Commit(st.AppliedCommit)},
		{"Engine", strings.TrimSpace(string(st.Engine) + " " + st.EngineVersion)},
		{"State", string(st.Location)},
		{"Resources", fmt.Sprint(st.Resources)},
		{"Protected", joined(st.Protected)},
		{"Depends on", joined(st.Dependencies)},
		{"Checked", phrase.Ago(st.Checked, now)},
		{"Next check", next},
	})
}

func joined[T ~string](names []T) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

// printStack prints the stack that a command acted on.
func (a *app) printStack(st api.Stack) error {
	if a.json {
		return a.printJSON(st)
	}
	a.out.standing(st)
	return nil
}

// printStacks prints the stacks that a command acted on.
func (a *app) printStacks(stacks []api.Stack) error {
	if a.json {
		return a.printJSON(map[string][]api.Stack{"stacks": stacks})
	}
	for _, st := range stacks {
		a.out.standing(st)
	}
	return nil
}

// settled turns where stacks ended up into an exit code. A failure outranks a wait.
func settled(stacks []api.Stack) error {
	var outcome error
	for _, st := range stacks {
		if st.Status == stack.Failed {
			return exitError(exitFailure)
		}
		if st.Status != stack.InSync {
			outcome = exitError(exitWaiting)
		}
	}
	return outcome
}
