package main

import (
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// plan prints a plan for review, with destructive changes first.
func (s *screen) plan(plan stack.Plan) {
	s.printf("%s of %s at %s, made %s\n", s.paint(bold, strings.TrimSpace("Plan "+clean(plan.ID))),
		clean(plan.Stack), clean(phrase.Commit(plan.Commit)), phrase.Ago(plan.Time, time.Now()))
	section := func(title string, changes []stack.Change, verb func(stack.Change) string) {
		if len(changes) > 0 {
			s.printf("\n%s", title)
			s.changes(changes, verb)
		}
	}
	section("", plan.Changes, phrase.Verb)
	section("Outputs:\n", plan.Outputs, phrase.Happened)
	section("Changed outside of git:\n", plan.Drift, phrase.Happened)
	s.printf("\n%s\n", s.paint(bold, "In all: "+phrase.Counts(plan.Summary())+"."))
}

// waitingPlan prints the plan that a stack holds, after any reason not to take it at its word.
func (s *screen) waitingPlan(plan stack.Plan, standing stack.Condition) {
	if caveat := phrase.Caveat(standing); caveat != "" {
		s.printf("%s\n\n", s.paint(yellow, caveat))
	}
	s.plan(plan)
}

func (s *screen) changes(changes []stack.Change, verb func(stack.Change) string) {
	tints := map[stack.Action]colour{
		stack.Create: green, stack.Update: yellow, stack.Delete: red, stack.Replace: red,
		stack.Forget: magenta, stack.Recreate: magenta, stack.NoOp: cyan,
	}
	for _, c := range phrase.DestructiveFirst(changes) {
		tint := tints[c.Action]
		s.printf("%s %s  %s\n", s.paint(tint, runewidth.FillLeft(phrase.Sign(c.Action), 3)), s.paint(bold, clean(c.Address)), s.paint(tint, clean(verb(c))))
		s.attributes(c.Attributes)
	}
}

func (s *screen) attributes(attributes []stack.AttributeDiff) {
	const widest = 40 // One long path does not push every value off the screen.
	width := 0
	for _, attribute := range attributes {
		width = max(width, min(widest, runewidth.StringWidth(clean(attribute.Path))))
	}
	for _, attribute := range attributes {
		// A value's further lines are marked, so that none can pass for a line of the plan.
		value := func(tint colour, raw string) string {
			return s.paint(tint, strings.ReplaceAll(cleanLines(raw), "\n", "\n        | "))
		}
		sign, shown := "~", value(red, attribute.Before)+" -> "+value(green, attribute.After)
		if attribute.Before == "" {
			sign, shown = "+", value(green, attribute.After)
		} else if attribute.After == "" {
			sign, shown = "-", value(red, attribute.Before)
		}
		if attribute.ForcesReplace {
			shown += s.paint(red, "  # forces replacement")
		}
		if attribute.Path != "" { // An output that is one value has none.
			shown = runewidth.FillRight(clean(attribute.Path), width) + " = " + shown
		}
		s.printf("      %s %s\n", s.paint(dim, sign), shown)
	}
}
