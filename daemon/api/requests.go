package api

import (
	"time"

	"driftless/internal/stack"
)

// RunsQuery selects runs, newest first. A Limit of zero means 50.
type RunsQuery struct {
	Stacks []string `json:"stacks"`
	Limit  int      `json:"limit"`
}

// LogsQuery selects the log of one run, by default the stack's newest.
type LogsQuery struct {
	Stack stack.ID    `json:"stack"`
	Run   stack.RunID `json:"run"`
	// Follow keeps writing until the run has ended.
	Follow bool `json:"follow"`
}

// SyncRequest asks for stacks to be reconciled now.
type SyncRequest struct {
	Stacks []string `json:"stacks"`
	NoWait bool     `json:"no_wait"`
}

// ApproveRequest passes one waiting plan.
type ApproveRequest struct {
	Stack stack.ID     `json:"stack"`
	Plan  stack.PlanID `json:"plan"`
	// AsNew declines the state of the stack that this one seems to have moved from.
	AsNew  bool `json:"as_new"`
	NoWait bool `json:"no_wait"`
}

// RejectRequest declines the waiting plan.
type RejectRequest struct {
	Stack stack.ID `json:"stack"`
	// Plan, if set, is the only plan that may be declined.
	Plan stack.PlanID `json:"plan"`
}

// PauseRequest stops the reconciling of stacks, for a time or, with For zero, until resumed.
type PauseRequest struct {
	Stacks []string      `json:"stacks"`
	For    time.Duration `json:"for"`
	Reason string        `json:"reason"`
}

// RestoreRequest selects what to restore. With neither Snapshot nor At, that is the newest snapshot.
type RestoreRequest struct {
	Stack stack.ID `json:"stack"`
	// All restores every stack whose backend does not hold its newest snapshot's state or a later one.
	All      bool             `json:"all"`
	Snapshot stack.SnapshotID `json:"snapshot"`
	At       time.Time        `json:"at,omitzero"`
	// DryRun reports what would change, and writes nothing.
	DryRun bool `json:"dry_run"`
}
