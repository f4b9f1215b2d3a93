package api

import (
	"context"

	"driftless/internal/stack"
)

// Status implements Service.
func (c *Client) Status(ctx context.Context, patterns []string) (Status, error) {
	return statusRoute.ask(ctx, c, manyStacks{patterns})
}

// Plan implements Service.
func (c *Client) Plan(ctx context.Context, id stack.ID) (stack.Plan, error) {
	return planRoute.ask(ctx, c, oneStack{id})
}

// Runs implements Service.
func (c *Client) Runs(ctx context.Context, q RunsQuery) ([]stack.Run, error) {
	out, err := runsRoute.ask(ctx, c, q)
	return out.Runs, err
}

// Outputs implements Service.
func (c *Client) Outputs(ctx context.Context, id stack.ID, showSensitive bool) (stack.Values, error) {
	return outputsRoute.ask(ctx, c, outputsQuery{id, showSensitive})
}

// Sync implements Service.
func (c *Client) Sync(ctx context.Context, req SyncRequest) (Status, error) {
	return syncRoute.ask(ctx, c, req)
}

// Approve implements Service.
func (c *Client) Approve(ctx context.Context, req ApproveRequest) (Stack, error) {
	return approveRoute.ask(ctx, c, req)
}

// Reject implements Service.
func (c *Client) Reject(ctx context.Context, req RejectRequest) (Stack, error) {
	return rejectRoute.ask(ctx, c, req)
}

// Cancel implements Service.
func (c *Client) Cancel(ctx context.Context, patterns []string) ([]Stack, error) {
	out, err := cancelRoute.ask(ctx, c, manyStacks{patterns})
	return out.Stacks, err
}

// Pause implements Service.
func (c *Client) Pause(ctx context.Context, req PauseRequest) ([]Stack, error) {
	out, err := pauseRoute.ask(ctx, c, req)
	return out.Stacks, err
}

// Resume implements Service.
func (c *Client) Resume(ctx context.Context, patterns []string) ([]Stack, error) {
	out, err := resumeRoute.ask(ctx, c, manyStacks{patterns})
	return out.Stacks, err
}

// Preview implements Service.
func (c *Client) Preview(ctx context.Context, id stack.ID, ref string) (Preview, error) {
	return previewRoute.ask(ctx, c, previewRequest{id, ref})
}

// Upgrade implements Service.
func (c *Client) Upgrade(ctx context.Context, patterns []string) ([]Stack, error) {
	out, err := upgradeRoute.ask(ctx, c, manyStacks{patterns})
	return out.Stacks, err
}

// Destroy implements Service.
func (c *Client) Destroy(ctx context.Context, id stack.ID) (Stack, error) {
	return destroyRoute.ask(ctx, c, oneStack{id})
}

// Forget implements Service.
func (c *Client) Forget(ctx context.Context, id stack.ID) error {
	_, err := forgetRoute.ask(ctx, c, oneStack{id})
	return err
}

// Unprotect implements Service.
func (c *Client) Unprotect(ctx context.Context, id stack.ID, addresses []stack.Address) (Stack, error) {
	return unprotectRoute.ask(ctx, c, unprotectRequest{id, addresses})
}

// AcceptState implements Service.
func (c *Client) AcceptState(ctx context.Context, id stack.ID) (Stack, error) {
	return acceptStateRoute.ask(ctx, c, oneStack{id})
}

// Unlock implements Service.
func (c *Client) Unlock(ctx context.Context, id stack.ID, lockID string) (*stack.Lock, error) {
	out, err := unlockRoute.ask(ctx, c, unlockRequest{id, lockID})
	return out.Lock, err
}

// Snapshots implements Service.
func (c *Client) Snapshots(ctx context.Context, patterns []string) ([]Snapshot, error) {
	out, err := snapshotsRoute.ask(ctx, c, manyStacks{patterns})
	return out.Snapshots, err
}

// TakeSnapshots implements Service.
func (c *Client) TakeSnapshots(ctx context.Context, patterns []string) ([]SnapshotOutcome, error) {
	out, err := takeRoute.ask(ctx, c, manyStacks{patterns})
	return out.Outcomes, err
}

// ShowSnapshot implements Service.
func (c *Client) ShowSnapshot(ctx context.Context, id stack.ID, snapshot stack.SnapshotID) (SnapshotDetail, error) {
	return showRoute.ask(ctx, c, snapshotQuery{id, snapshot})
}

// DiffSnapshots implements Service.
func (c *Client) DiffSnapshots(ctx context.Context, id stack.ID, from, to stack.SnapshotID) ([]stack.Change, error) {
	out, err := diffRoute.ask(ctx, c, diffQuery{id, from, to})
	return out.Changes, err
}

// VerifySnapshots implements Service.
func (c *Client) VerifySnapshots(ctx context.Context, patterns []string) (Verification, error) {
	return verifyRoute.ask(ctx, c, manyStacks{patterns})
}
