package stack

import (
	"fmt"
	"strings"
)

// Words says what the plan does, leaving out what it does not: "2 to add, 1 to destroy".
func (s PlanSummary) Words() string {
	var parts []string
	say := func(count int, what string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, what))
		}
	}
	say(s.Add, "to add")
	say(s.Change, "to change")
	say(s.Destroy, "to destroy")
	say(s.Move, "to move")
	say(s.Import, "to import")
	say(s.Forget, "to forget")
	if s.Outputs == 1 {
		say(s.Outputs, "output to change")
	} else {
		say(s.Outputs, "outputs to change")
	}
	if len(parts) == 0 {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}
