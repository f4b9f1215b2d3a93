package gate

import (
	"fmt"
	"slices"

	"driftless/internal/stack"
)

// doubt is one reason to ask a person.
type doubt struct {
	reason stack.Reason
	cause  string
}

// doubts lists every reason to ask a person, the gravest first.
func (f Facts) doubts() []doubt {
	all := []doubt{
		{stack.ReasonInterrupted, f.interrupted()},
		{stack.ReasonRemoved, f.removed()},
		{stack.ReasonRestored, when(f.Memory.Restored, fmt.Sprintf(
			"the state was restored, accepted, taken over from another stack or cut down by hand (see `driftless snapshots list %s`), and this is the first plan with changes since", f.Spec.ID.ShellWord()))},
		{stack.ReasonNew, f.firstApply()},
		{stack.ReasonDestructive, f.destructive()},
		{stack.ReasonDrift, f.undoesDrift()},
		{stack.ReasonVanished, f.vanished()},
		{stack.ReasonManual, when(f.Spec.Apply != stack.ApplyAuto, `apply = "manual"`)},
		{stack.ReasonManual, when(len(f.Memory.Lifted) > 0, "the protection of "+list(f.Memory.Lifted)+" was lifted")},
	}
	return slices.DeleteFunc(all, func(d doubt) bool { return d.cause == "" })
}

func when(applies bool, cause string) string {
	if applies {
		return cause
	}
	return ""
}

func (f Facts) interrupted() string {
	return when(len(f.Memory.Suspects) > 0, f.Memory.Strays()+", so applying could make a second copy; "+
		fmt.Sprintf("import what exists with `driftless exec %s -- import ADDRESS ID`, or delete it", f.Spec.ID.ShellWord()))
}

func (f Facts) removed() string {
	if f.Intent != Remove {
		return ""
	}
	cause := fmt.Sprintf("the manifest has left git, and the plan destroys %s (`driftless forget %s` keeps them)",
		list(f.changed(destroys)), f.Spec.ID.ShellWord())
	if f.Spec.OnDelete != stack.DeleteDestroy {
		return cause
	}
	if f.Suspicious {
		return cause + "; on_delete is not followed unasked when more than three stacks leave at once, the source has changed, or the stack may have moved out of its paths"
	}
	return when(f.Spec.Apply != stack.ApplyAuto || len(f.Memory.Lifted) > 0, cause)
}

func (f Facts) firstApply() string {
	first := f.Intent == Reconcile && f.State.Resources == 0 && !f.Memory.Applied
	if first && f.Memory.Resembled != "" {
		return fmt.Sprintf("this looked like %s, moved, and did not get its state, so applying could make a second copy; "+
			"`driftless restore %s --file FILE` brings a state in", f.Memory.Resembled, f.Spec.ID.ShellWord())
	}
	return when(first && !f.Fresh && f.Spec.FirstApply != stack.FirstAuto,
		fmt.Sprintf("this is a first apply, and the state at %s is empty: if the resources exist already, their state is elsewhere, "+
			"so name its backend or bring it in with `driftless restore %s --file FILE`", f.Location, f.Spec.ID.ShellWord()))
}

func (f Facts) destructive() string {
	switch f.Intent {
	case Remove:
		return ""
	case Destroy:
		return "a destroy was asked for, of " + list(f.changed(destroys))
	}
	doomed := f.changed(func(c stack.Change) bool { return destroys(c) && !f.mayDestroy(c) })
	return when(len(doomed) > 0, "the plan deletes or replaces "+list(doomed)+", which allow_destroy does not cover")
}

func (f Facts) mayDestroy(c stack.Change) bool {
	if slices.Contains(f.Memory.Lifted, c.Address.Block()) {
		return false
	}
	if c.Action == stack.Replace {
		switch c.Type {
		case "terraform_data", "null_resource", "local_file", "local_sensitive_file":
			return true
		}
		if c.Tainted && slices.Contains(f.Memory.Tainted, c.Address) {
			return true
		}
	}
	return c.Address.MatchesAny(f.Spec.AllowDestroy)
}

func (f Facts) undoesDrift() string {
	if f.Intent != Reconcile || f.Spec.Drift.Correct {
		return ""
	}
	undone := f.Drift()
	return when(len(undone) > 0, "the plan undoes drift in "+list(undone)+", and drift.correct = false")
}

func (f Facts) vanished() string {
	gone := Vanished(f.Plan)
	var sign string
	switch {
	case len(gone) == 0:
		return ""
	case slices.ContainsFunc(gone, f.Memory.protects):
		sign = "one is protected"
	case len(gone) >= 3 && 2*len(gone) > f.State.Resources:
		sign = "that is most of the stack"
	case f.InputsChanged:
		sign = "the inputs changed too"
	default:
		return ""
	}
	return fmt.Sprintf("the state holds %s, which the refresh did not find, and %s: check the region and the account, "+
		"for applying creates them again", list(gone), sign)
}
