package phrase

import (
	"fmt"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// Words spells a status, reason, result or cause for a sentence: "needs approval".
func Words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// NeedsPerson reports whether a stack may stay as it is until somebody acts.
func NeedsPerson(c stack.Condition) bool {
	return slices.Contains([]stack.Status{stack.Blocked, stack.Failed, stack.NeedsApproval, stack.Drifted}, c.Status) || c.Reason == stack.ReasonBackups
}

// Caveat warns of a waiting plan that is not what an approval carries out, or is empty.
func Caveat(c stack.Condition) string {
	const notApplied = "Approving does not apply this plan, which was made from an empty state. It %s, and plans again."
	switch {
	case c.Status == stack.NeedsApproval && c.Reason == stack.ReasonBackendChanged:
		return fmt.Sprintf(notApplied, "copies the state to the new backend")
	case c.Status == stack.NeedsApproval && c.Reason == stack.ReasonMoved:
		return fmt.Sprintf(notApplied, "takes over the old stack's state") + " Only approving it as new creates these."
	}
	return ""
}
