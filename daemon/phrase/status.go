package phrase

import (
	"slices"
	"strings"

	"driftless/internal/stack"
)

// Words spells a status, reason, result or cause for a sentence: "needs approval".
func Words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// NeedsPerson reports whether a stack with this status stays so until somebody acts.
func NeedsPerson(status stack.Status) bool {
	return slices.Contains([]stack.Status{stack.Blocked, stack.Failed, stack.NeedsApproval, stack.Drifted}, status)
}
