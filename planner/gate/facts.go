// Package gate judges a plan: apply it, hold it for a person, or block it. It does no I/O.
package gate

import (
	"time"

	"driftless/internal/stack"
)

// Intent is what a plan is for.
type Intent int

// The intents.
const (
	// Reconcile makes the infrastructure equal to the code.
	Reconcile Intent = iota
	// Destroy was asked for by a person.
	Destroy
	// Remove destroys a stack whose manifest has left git.
	Remove
)

// Memory is what earlier runs of a stack taught the gates. It is stored, so its JSON only grows.
type Memory struct {
	// Location is where the stack's state is, and Seen the version last found there.
	Location stack.Location `json:"location,omitempty"`
	Seen     stack.State    `json:"seen,omitzero"`
	// Applied is set once an apply has started.
	Applied bool `json:"applied,omitempty"`

	// Protected and Lifted hold block addresses, sorted. Lifted are those that a person has
	// unprotected since the last apply.
	Protected []stack.Address `json:"protected,omitempty"`
	Lifted    []stack.Address `json:"lifted,omitempty"`
	// Tainted holds the objects that the stack's own applies tainted.
	Tainted []stack.Address `json:"tainted,omitempty"`
	// Suspects are the objects that a killed apply may have made, with their IDs where known.
	Suspects map[stack.Address]string `json:"suspects,omitempty"`

	// Restored is set when a person has replaced or accepted the state, until the next apply.
	Restored bool         `json:"restored,omitempty"`
	Rejected stack.PlanID `json:"rejected,omitempty"`
	// Resembled is the departed stack that this one was taken for, until the next apply.
	Resembled stack.ID `json:"resembled,omitempty"`
	// Correction identifies the last drift that was corrected, and Corrections counts how often running.
	Correction  string `json:"correction,omitempty"`
	Corrections int    `json:"corrections,omitempty"`
}

// Facts is all that a verdict depends on.
type Facts struct {
	Spec   stack.Spec
	Intent Intent
	Plan   *stack.Plan
	Memory Memory
	Now    time.Time

	// Location and State are what the plan was made from.
	Location stack.Location
	State    stack.State
	// InputsChanged is set if the stack has not been in sync with the plan's inputs.
	InputsChanged bool
	// Fresh is set for a directory that was added to a source already tracked.
	Fresh bool
	// Suspicious is set for a removal that came with many others, or with a change of the source.
	Suspicious bool

	// SharedWith is the stack that already keeps its state at Location.
	SharedWith stack.ID
	// MovedFrom is the departed stack whose resources the plan would make again.
	MovedFrom stack.ID
	// Refusal is what a policy said against the plan.
	Refusal string
	// Approved is the plan that a person has passed.
	Approved stack.PlanID
}

// Step is what to do with a plan.
type Step int

// The steps. The zero value does nothing.
const (
	// Stop leaves the plan unapplied, for the reason in the verdict.
	Stop Step = iota
	// Settle records that nothing needs doing.
	Settle
	// Apply applies the plan.
	Apply
	// Migrate copies the state from the stack's old backend. The plan is not applied.
	Migrate
	// TakeOver copies the state of the stack that this one moved from. The plan is not applied.
	TakeOver
)

// Verdict is a step, and for Stop the condition that explains it.
type Verdict struct {
	Step Step
	stack.Condition
	// Until is when a verdict that waits for a window should be asked for again.
	Until time.Time
}

// Approvable reports whether a person's approval can pass a plan that is held in this condition.
func Approvable(c stack.Condition) bool {
	return c.Status == stack.NeedsApproval || c.Reason == stack.ReasonWindow ||
		c.Reason == stack.ReasonRejected || c.Reason == stack.ReasonFlapping
}
