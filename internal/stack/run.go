package stack

import "time"

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	TriggerPush     Trigger = "push"
	TriggerDrift    Trigger = "drift"
	TriggerSync     Trigger = "sync"
	TriggerApprove  Trigger = "approve"
	TriggerUpstream Trigger = "upstream"
	TriggerRetry    Trigger = "retry"
	TriggerConfig   Trigger = "config"
	TriggerRemoval  Trigger = "removal"
	// TriggerCommand is a command that acts on the state or the gates: exec, restore, unprotect.
	TriggerCommand Trigger = "command"
)

// Result is how a run ended.
type Result string

// The results.
const (
	ResultRunning   Result = "running"
	ResultNoChanges Result = "no_changes"
	ResultApplied   Result = "applied"
	ResultDestroyed Result = "destroyed"
	ResultHeld      Result = "held"
	ResultBlocked   Result = "blocked"
	ResultFailed    Result = "failed"
	ResultCancelled Result = "cancelled"
	// ResultDone ends a command that neither plans nor applies.
	ResultDone Result = "done"
)

// RunID identifies a run among all of a daemon's runs.
type RunID string

// Run is one plan and the apply that may follow it, or one command of a person.
type Run struct {
	ID      RunID   `json:"id"`
	Stack   ID      `json:"stack"`
	Trigger Trigger `json:"trigger"`
	// Actor is the person or token that asked for the run, or empty.
	Actor  string `json:"actor"`
	Commit string `json:"commit"`
	// Subject is the first line of the commit's message.
	Subject  string       `json:"subject"`
	Result   Result       `json:"result"`
	Applied  bool         `json:"applied"`
	Reason   Reason       `json:"reason"`
	Message  string       `json:"message"`
	Plan     *PlanSummary `json:"plan"`
	Drift    int          `json:"drift"`
	Started  time.Time    `json:"started"`
	Finished time.Time    `json:"finished,omitzero"`
}
