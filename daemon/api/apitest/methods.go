package apitest

import (
	"context"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// Status implements api.Service.
func (s *Service) Status(ctx context.Context, patterns []string) (api.Status, error) {
	return s.status(ctx, "Status", patterns, patterns)
}

// Plan implements api.Service.
func (s *Service) Plan(ctx context.Context, id stack.ID) (stack.Plan, error) {
	script, err := s.record(ctx, "Plan", id)
	plan, found := script.Plans[id]
	if !found {
		return plan, api.Errorf(api.CodeNotFound, "%s has no plan", id)
	}
	return plan, err
}

// Runs implements api.Service.
func (s *Service) Runs(ctx context.Context, q api.RunsQuery) ([]stack.Run, error) {
	script, err := s.record(ctx, "Runs", q)
	return matching(script.Runs, q.Stacks, func(run stack.Run) stack.ID { return run.Stack }), err
}

// Outputs implements api.Service.
func (s *Service) Outputs(ctx context.Context, id stack.ID, showSensitive bool) (stack.Values, error) {
	script, err := s.record(ctx, "Outputs", id, showSensitive)
	outputs := stack.Values{}
	for name, output := range script.Outputs {
		if output.Sensitive && !showSensitive {
			output.JSON = []byte("null")
		}
		outputs[name] = output
	}
	return outputs, err
}

// Sync implements api.Service.
func (s *Service) Sync(ctx context.Context, req api.SyncRequest) (api.Status, error) {
	return s.status(ctx, "Sync", req.Stacks, req)
}

// Approve implements api.Service.
func (s *Service) Approve(ctx context.Context, req api.ApproveRequest) (api.Stack, error) {
	return s.stack(ctx, "Approve", req.Stack, req)
}

// Reject implements api.Service.
func (s *Service) Reject(ctx context.Context, req api.RejectRequest) (api.Stack, error) {
	return s.stack(ctx, "Reject", req.Stack, req)
}

// Destroy implements api.Service.
func (s *Service) Destroy(ctx context.Context, id stack.ID) (api.Stack, error) {
	return s.stack(ctx, "Destroy", id, id)
}

// AcceptState implements api.Service.
func (s *Service) AcceptState(ctx context.Context, id stack.ID) (api.Stack, error) {
	return s.stack(ctx, "AcceptState", id, id)
}

// Cancel implements api.Service.
func (s *Service) Cancel(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return s.stacks(ctx, "Cancel", patterns, patterns)
}

// Resume implements api.Service.
func (s *Service) Resume(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return s.stacks(ctx, "Resume", patterns, patterns)
}

// Upgrade implements api.Service.
func (s *Service) Upgrade(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return s.stacks(ctx, "Upgrade", patterns, patterns)
}

// Pause implements api.Service.
func (s *Service) Pause(ctx context.Context, req api.PauseRequest) ([]api.Stack, error) {
	return s.stacks(ctx, "Pause", req.Stacks, req)
}

// Preview implements api.Service.
func (s *Service) Preview(ctx context.Context, id stack.ID, ref string) (api.Preview, error) {
	st, err := s.stack(ctx, "Preview", id, id, ref)
	return api.Preview{Plan: s.current().Plans[id], Verdict: st.Condition}, err
}

// Forget implements api.Service.
func (s *Service) Forget(ctx context.Context, id stack.ID) error {
	_, err := s.record(ctx, "Forget", id)
	return err
}

// Unprotect implements api.Service.
func (s *Service) Unprotect(ctx context.Context, id stack.ID, addresses []stack.Address) (api.Stack, error) {
	return s.stack(ctx, "Unprotect", id, id, addresses)
}

// Unlock implements api.Service.
func (s *Service) Unlock(ctx context.Context, id stack.ID, lockID string) (*stack.Lock, error) {
	script, err := s.record(ctx, "Unlock", id, lockID)
	return script.Lock, err
}

// Snapshots implements api.Service.
func (s *Service) Snapshots(ctx context.Context, patterns []string) ([]api.Snapshot, error) {
	script, err := s.record(ctx, "Snapshots", patterns)
	return matching(script.Snapshots, patterns, func(each api.Snapshot) stack.ID { return each.Stack }), err
}

// TakeSnapshots implements api.Service.
func (s *Service) TakeSnapshots(ctx context.Context, patterns []string) (outcomes []api.SnapshotOutcome, err error) {
	stacks, err := s.stacks(ctx, "TakeSnapshots", patterns, patterns)
	for _, st := range stacks {
		outcomes = append(outcomes, api.SnapshotOutcome{Stack: st.ID, Snapshot: &stack.Snapshot{ID: "taken", Stack: st.ID}, Stored: true})
	}
	return outcomes, err
}

// ShowSnapshot implements api.Service.
func (s *Service) ShowSnapshot(ctx context.Context, id stack.ID, snapshot stack.SnapshotID) (detail api.SnapshotDetail, err error) {
	script, err := s.record(ctx, "ShowSnapshot", id, snapshot)
	if len(script.Snapshots) > 0 {
		detail.Snapshot = script.Snapshots[0]
	}
	for _, change := range script.Changes {
		detail.Addresses = append(detail.Addresses, change.Address)
	}
	return detail, err
}

// DiffSnapshots implements api.Service.
func (s *Service) DiffSnapshots(ctx context.Context, id stack.ID, from, to stack.SnapshotID) ([]stack.Change, error) {
	script, err := s.record(ctx, "DiffSnapshots", id, from, to)
	return script.Changes, err
}

// VerifySnapshots implements api.Service.
func (s *Service) VerifySnapshots(ctx context.Context, patterns []string) (api.Verification, error) {
	script, err := s.record(ctx, "VerifySnapshots", patterns)
	return api.Verification{Checked: len(script.Snapshots), Damaged: script.Damaged, Error: script.Status.Backups.Error}, err
}
