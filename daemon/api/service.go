// Package api is the one interface behind every command and page, served and called over HTTP.
package api

import (
	"context"
	"io"

	"driftless/internal/stack"
)

// Service is all that a daemon can be asked. The daemon implements it, and so does Client.
//
// A pattern is a stack's ID or a glob; no patterns mean every stack. A method that takes a
// stack.ID wants an exact one. The caller's name travels in the context: see WithActor.
type Service interface {
	Viewer
	Operator
	Recovery
}

// Viewer is the part of Service that changes nothing.
type Viewer interface {
	Status(ctx context.Context, patterns []string) (Status, error)
	// Plan returns the waiting plan, or else the last one that had changes.
	Plan(ctx context.Context, id stack.ID) (stack.Plan, error)
	Runs(ctx context.Context, q RunsQuery) ([]stack.Run, error)
	Logs(ctx context.Context, q LogsQuery, out io.Writer) error
	// Outputs returns a stack's outputs. A sensitive one has a null value unless it is asked for.
	Outputs(ctx context.Context, id stack.ID, showSensitive bool) (stack.Values, error)
	// Watch calls send with each change until ctx ends or send fails. Its first event is
	// EventReady, after which no change is missed. Changes to one stack may coalesce.
	Watch(ctx context.Context, send func(Event) error) error
}

// Operator is the part of Service that steers reconciling.
type Operator interface {
	// Sync fetches and reconciles. Unless told not to wait, it returns once the stacks have settled.
	Sync(ctx context.Context, req SyncRequest) (Status, error)
	// Approve applies the waiting plan. Unless told not to wait, it returns once that has ended.
	Approve(ctx context.Context, req ApproveRequest) (Stack, error)
	Reject(ctx context.Context, req RejectRequest) (Stack, error)
	Cancel(ctx context.Context, patterns []string) ([]Stack, error)
	Pause(ctx context.Context, req PauseRequest) ([]Stack, error)
	Resume(ctx context.Context, patterns []string) ([]Stack, error)
	// Preview plans a stack at another ref. The plan can never be approved.
	Preview(ctx context.Context, id stack.ID, ref string) (Preview, error)
	// Upgrade chooses providers anew, and returns once the stacks have settled.
	Upgrade(ctx context.Context, patterns []string) ([]Stack, error)
	// Destroy plans a destroy, and returns once it waits for approval or is refused.
	Destroy(ctx context.Context, id stack.ID) (Stack, error)
	Forget(ctx context.Context, id stack.ID) error
	Unprotect(ctx context.Context, id stack.ID, addresses []stack.Address) (Stack, error)
}

// Recovery is the part of Service that works on state.
type Recovery interface {
	AcceptState(ctx context.Context, id stack.ID) (Stack, error)
	// Unlock returns the lock's holder, or nil if the state is free. It releases the lock only
	// if lockID names it.
	Unlock(ctx context.Context, id stack.ID, lockID string) (*stack.Lock, error)
	// Exec holds a stack's reconciling off, snapshots its state, and calls use with the command
	// that runs its engine. It snapshots again once use returns.
	Exec(ctx context.Context, id stack.ID, use func(Command) error) error

	Snapshots(ctx context.Context, patterns []string) ([]Snapshot, error)
	TakeSnapshots(ctx context.Context, patterns []string) ([]SnapshotOutcome, error)
	// ShowSnapshot describes a snapshot; an empty ID means the newest.
	ShowSnapshot(ctx context.Context, id stack.ID, snapshot stack.SnapshotID) (SnapshotDetail, error)
	// DiffSnapshots compares two snapshots. An empty to means the newest, and an empty from the one before it.
	DiffSnapshots(ctx context.Context, id stack.ID, from, to stack.SnapshotID) ([]stack.Change, error)
	VerifySnapshots(ctx context.Context, patterns []string) (Verification, error)
	// Restore writes a snapshot, or the state read from file if that is not nil, to the backend.
	Restore(ctx context.Context, req RestoreRequest, file io.Reader) ([]Restored, error)
}
