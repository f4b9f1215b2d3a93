package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// maxCorrections is how often running the same drift is corrected.
const maxCorrections = 2

// Drift lists the addresses at which the plan undoes drift that is not ignored. With unchanged
// inputs every change is drift; otherwise only those that reverse what changed outside are.
func (f Facts) Drift() []stack.Address {
	if f.Intent != Reconcile {
		return nil
	}
	outside := make(map[stack.Address]stack.Change, len(f.Plan.Drift))
	for _, d := range f.Plan.Drift {
		outside[d.Address] = d
	}
	return f.changed(func(c stack.Change) bool {
		d, drifted := outside[c.Address]
		return (!f.InputsChanged || drifted && reverses(c, d)) && !c.Address.MatchesAny(f.Spec.Drift.Ignore)
	})
}

func reverses(c, drift stack.Change) bool {
	if drift.Action == stack.Delete {
		return c.Action.Creates()
	}
	return c.Action != stack.Delete && slices.ContainsFunc(c.Attributes, func(planned stack.AttributeDiff) bool {
		return slices.ContainsFunc(drift.Attributes, func(found stack.AttributeDiff) bool {
			return within(planned.Path, found.Path) || within(found.Path, planned.Path)
		})
	})
}

// within reports whether an attribute's path is outer or lies inside it. Elements of one list
// count as one place, for an insertion shifts every later index.
func within(path, outer string) bool {
	outer, _, _ = strings.Cut(outer, "[")
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Vanished lists what the plan creates again because the refresh did not find it.
func Vanished(plan *stack.Plan) []stack.Address {
	gone := map[stack.Address]bool{}
	for _, d := range plan.Drift {
		gone[d.Address] = d.Action == stack.Delete
	}
	return addresses(plan.Changes, func(c stack.Change) bool { return creates(c) && (gone[c.Address] || gone[c.MovedFrom]) })
}

func (f Facts) correcting() bool {
	return f.Intent == Reconcile && !f.InputsChanged && len(f.Plan.Changes) > 0
}

func (f Facts) flapping() bool {
	return f.correcting() && f.Memory.Corrections >= maxCorrections && f.Memory.Correction == f.correction()
}

// correction identifies a change by what it touches, whatever the values.
func (f Facts) correction() string {
	sum := sha256.New()
	for _, c := range f.Plan.Changes {
		fmt.Fprintln(sum, c.Address, c.Action)
		for _, a := range c.Attributes {
			fmt.Fprintln(sum, a.Path)
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
