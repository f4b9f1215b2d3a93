package gate

import (
	"fmt"

	"driftless/internal/stack"
)

// Loss says how a state falls short of the one last seen, or returns "" if it follows from it.
// A state that held no resources cannot be lost: some backends make an empty one at first touch.
func (m Memory) Loss(now stack.State) string {
	switch {
	case m.Seen.Resources == 0:
		return ""
	case now.Resources == 0:
		return "is empty"
	case m.Seen.Exists() && now.Lineage != m.Seen.Lineage:
		return fmt.Sprintf("is of another lineage (%s, not %s)", now.Lineage, m.Seen.Lineage)
	case now.Serial < m.Seen.Serial:
		return fmt.Sprintf("is older than the one last seen (serial %d, not %d)", now.Serial, m.Seen.Serial)
	}
	return ""
}

// Lost is the condition of a stack whose state has suffered the given Loss.
func Lost(id stack.ID, at stack.Location, loss string) stack.Condition {
	return stop(stack.Blocked, stack.ReasonStateLost,
		"the state at %s %s, though it held resources when last seen or snapshotted; bring a snapshot back with "+
			"`driftless restore %s`, or take this state as the truth with `driftless accept-state %[3]s`",
		at, loss, id.ShellWord()).Condition
}

// Shared is the condition of a stack whose state location belongs to another.
func Shared(at stack.Location, owner stack.ID) stack.Condition {
	return stop(stack.Blocked, stack.ReasonStateShared,
		"%s already keeps its state at %s; give this stack a backend key or a workspace of its own", owner, at).Condition
}

// Trusted reports whether the plan was made from the stack's own state, whole. Only then may
// what it shows be remembered.
func (f Facts) Trusted() bool { return f.SharedWith == "" && f.Memory.Loss(f.State) == "" }

func (f Facts) backendChanged() bool {
	return f.Memory.Location != "" && f.Location != f.Memory.Location &&
		f.Memory.Seen.Resources > 0 && f.State.Resources == 0
}

func (f Facts) stateFault() (Verdict, bool) {
	switch {
	case f.SharedWith != "":
		return Verdict{Condition: Shared(f.Location, f.SharedWith)}, true
	case !f.Trusted() && !f.backendChanged():
		return Verdict{Condition: Lost(f.Spec.ID, f.Location, f.Memory.Loss(f.State))}, true
	}
	return Verdict{}, false
}

// move returns the verdict on a plan that creates everything because the state is somewhere else.
func (f Facts) move() (Verdict, bool) {
	var step Step
	var why doubt
	switch {
	case f.backendChanged():
		step, why = Migrate, doubt{stack.ReasonBackendChanged, fmt.Sprintf(
			"the backend changed from %s to %s, which is empty; approval copies the state there, leaves the old copy, and plans again",
			f.Memory.Location, f.Location)}
	case f.MovedFrom != "":
		step, why = TakeOver, doubt{stack.ReasonMoved, fmt.Sprintf(
			"this looks like %s, moved: the plan would create %s again; approval hands over its state and history, "+
				"and --as-new creates new resources instead", f.MovedFrom, list(f.changed(creates)))}
	default:
		return Verdict{}, false
	}
	switch {
	case f.approved():
		return Verdict{Step: step}, true
	case f.Plan.ID == f.Memory.Rejected:
		return f.rejected(), true
	}
	return f.hold(why), true
}
