package store

import (
	"time"

	"driftless/internal/stack"
	"driftless/planner"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// Record is all that the daemon knows of one stack. Its JSON only grows.
type Record struct {
	ID stack.ID `json:"id"`
	// Tracking is written by the daemon at any time; Ledger only by whoever has the stack's turn.
	Tracking Tracking `json:"tracking"`
	Ledger   Ledger   `json:"ledger"`
}

// Presence says whether git still asks for a stack.
type Presence string

// The kinds of presence.
const (
	Tracked Presence = "tracked"
	// Removed means that its manifest has left git.
	Removed Presence = "removed"
	// Untracked means that the configuration no longer looks at it, which says nothing of git.
	Untracked Presence = "untracked"
)

// Tracking is what git and people have said of a stack.
type Tracking struct {
	// Spec is from the last manifest that could be read.
	Spec     stack.Spec `json:"spec"`
	Presence Presence   `json:"presence"`
	// Since is when it arrived or, if it is not tracked, when it left.
	Since time.Time `json:"since"`
	// Origin is the repository and ref in which it was last seen.
	Origin string `json:"origin"`
	// Fresh and Suspicious are as in gate.Facts.
	Fresh      bool   `json:"fresh,omitempty"`
	Suspicious bool   `json:"suspicious,omitempty"`
	Pause      *Pause `json:"pause,omitempty"`
}

// Pause stops a stack's reconciling, until a time or for good.
type Pause struct {
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Destroyed marks the pause that follows a destroy. No timer ends it, and the manifest's leaving does.
	Destroyed bool `json:"destroyed,omitempty"`
}

// Ledger is what a stack's runs have found and done. Its maps and slices are replaced, never
// changed, so a copy of it can be read while a run goes on.
type Ledger struct {
	stack.Condition
	Since    time.Time `json:"since,omitzero"`
	Warnings []string  `json:"warnings,omitempty"`
	// Held is the plan that the condition speaks of.
	Held   *stack.PlanSummary `json:"held,omitempty"`
	Recent []stack.Result     `json:"recent,omitempty"`
	Drift  int                `json:"drift,omitempty"`
	// Checked is when a plan last succeeded.
	Checked time.Time `json:"checked,omitzero"`

	// Wanted digests all that the last run was asked for. If it differs from what is wanted now, a run is due.
	Wanted string `json:"wanted,omitempty"`
	// Inputs digests the inputs of the last run, and Settled those that the stack was last in sync with.
	Inputs        string       `json:"inputs,omitempty"`
	Settled       string       `json:"settled,omitempty"`
	Commit        string       `json:"commit,omitempty"`
	AppliedCommit string       `json:"applied_commit,omitempty"`
	Engine        stack.Engine `json:"engine,omitempty"`
	Version       string       `json:"version,omitempty"`
	// Chosen is the choice of providers, where no lock file is committed.
	Chosen runner.Choice `json:"chosen,omitzero"`

	Memory gate.Memory `json:"memory"`
	// Blocks are the block addresses in the state that was last seen.
	Blocks []stack.Address `json:"blocks,omitempty"`
	// LocalState and Sealed are as in runner.Setup, for Memory.Location.
	LocalState string `json:"local_state,omitempty"`
	Sealed     bool   `json:"sealed,omitempty"`
	// Recalled is set once the snapshots have been asked what they know of the stack.
	Recalled bool `json:"recalled,omitempty"`
	// Awaits is the stack whose state this one would take or share.
	Awaits stack.ID `json:"awaits,omitempty"`
	// AsNew is set if a person has said that the stack did not move from another.
	AsNew bool `json:"as_new,omitempty"`

	// Destroying holds Wanted as it was when a person asked for a destroy: a push withdraws the request.
	Destroying string `json:"destroying,omitempty"`
	Upgrade    bool   `json:"upgrade,omitempty"`
	// Approval has not been spent yet, because a lock stood in the way.
	Approval *Approval `json:"approval,omitempty"`
	// Applying is the apply that is under way, or was when the daemon died.
	Applying *Apply `json:"applying,omitempty"`
	// Unread is set while the state that an apply left has not been read, and Dead while the lock
	// of a killed one may still be held.
	Unread bool          `json:"unread,omitempty"`
	Dead   *runner.Claim `json:"dead,omitempty"`
	// Unverified is set while after_apply hooks have yet to pass.
	Unverified bool `json:"unverified,omitempty"`

	// Failures counts the runs that have failed or waited in a row, and FailedApplies the applies among them.
	Failures      int       `json:"failures,omitempty"`
	FailedApplies int       `json:"failed_applies,omitempty"`
	RetryAt       time.Time `json:"retry_at,omitzero"`

	Private `json:"-"`
}

// Private is the part of a ledger that can hold secrets. It is stored encrypted.
type Private struct {
	Outputs stack.Values `json:"outputs,omitempty"`
	// Good is the last recipe that planned cleanly on the stack's own state. It reaches that state
	// whatever has become of the code since.
	Good *planner.Recipe `json:"good,omitempty"`
}

// Approval is a person's word on one plan.
type Approval struct {
	Plan  stack.PlanID `json:"plan"`
	Actor string       `json:"actor"`
	AsNew bool         `json:"as_new,omitempty"`
}

// Apply is what it takes to record an apply, also for a daemon that did not start it.
type Apply struct {
	Run    stack.Run   `json:"run"`
	Intent gate.Intent `json:"intent"`
	// Passed is the gates' memory from the moment that the engine starts.
	Passed  gate.Memory     `json:"passed"`
	Creates []stack.Address `json:"creates,omitempty"`
	// Foreign holds the objects that someone else had tainted before.
	Foreign []stack.Address `json:"foreign,omitempty"`
}
