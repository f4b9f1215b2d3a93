package apitest

import (
	"context"
	"errors"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// Use is one call of a method on a stack, with no argument left at its zero value.
type Use struct {
	// Name is the method's, with a word after it where one method is used in two ways.
	Name string
	Call func(ctx context.Context, svc api.Service, id stack.ID) (any, error)
}

// Method is the name of the method that is used.
func (u Use) Method() string { return strings.Fields(u.Name)[0] }

// Uses covers every method of api.Service.
func Uses() []Use {
	type (
		C = context.Context
		S = api.Service
	)
	only := func(id stack.ID) []string { return []string{id.Pattern()} }
	at := time.Date(2026, 3, 1, 12, 30, 0, 5, time.UTC)
	return []Use{
		{"Status", func(c C, s S, id stack.ID) (any, error) { return s.Status(c, only(id)) }},
		{"Plan", func(c C, s S, id stack.ID) (any, error) { return s.Plan(c, id) }},
		{"Runs", func(c C, s S, id stack.ID) (any, error) { return s.Runs(c, api.RunsQuery{Stacks: only(id), Limit: 7}) }},
		{"Logs", func(c C, s S, id stack.ID) (any, error) {
			var log strings.Builder
			err := s.Logs(c, api.LogsQuery{Stack: id, Run: "3", Follow: true}, &log)
			return log.String(), err
		}},
		{"Outputs", func(c C, s S, id stack.ID) (any, error) { return s.Outputs(c, id, false) }},
		{"Outputs sensitive", func(c C, s S, id stack.ID) (any, error) { return s.Outputs(c, id, true) }},
		{"Watch", func(c C, s S, _ stack.ID) (any, error) { return firstEvent(c, s) }},
		{"Sync", func(c C, s S, id stack.ID) (any, error) {
			return s.Sync(c, api.SyncRequest{Stacks: only(id), NoWait: true})
		}},
		{"Approve", func(c C, s S, id stack.ID) (any, error) {
			return s.Approve(c, api.ApproveRequest{Stack: id, Plan: "7c1e9a42", AsNew: true, NoWait: true})
		}},
		{"Reject", func(c C, s S, id stack.ID) (any, error) {
			return s.Reject(c, api.RejectRequest{Stack: id, Plan: "7c1e9a42"})
		}},
		{"Cancel", func(c C, s S, id stack.ID) (any, error) { return s.Cancel(c, only(id)) }},
		{"Pause", func(c C, s S, id stack.ID) (any, error) {
			return s.Pause(c, api.PauseRequest{Stacks: only(id), For: time.Hour, Reason: "a & b"})
		}},
		{"Resume", func(c C, s S, id stack.ID) (any, error) { return s.Resume(c, only(id)) }},
		{"Preview", func(c C, s S, id stack.ID) (any, error) { return s.Preview(c, id, "feature/é") }},
		{"Upgrade", func(c C, s S, id stack.ID) (any, error) { return s.Upgrade(c, only(id)) }},
		{"Destroy", func(c C, s S, id stack.ID) (any, error) { return s.Destroy(c, id) }},
		{"Forget", func(c C, s S, id stack.ID) (any, error) { return nil, s.Forget(c, id) }},
		{"Unprotect", func(c C, s S, id stack.ID) (any, error) {
			return s.Unprotect(c, id, []stack.Address{`a.b["c d"]`, "e.f"})
		}},
		{"AcceptState", func(c C, s S, id stack.ID) (any, error) { return s.AcceptState(c, id) }},
		{"Unlock", func(c C, s S, id stack.ID) (any, error) { return s.Unlock(c, id, "lock-1") }},
		{"Exec", func(c C, s S, id stack.ID) (given any, err error) {
			err = s.Exec(c, id, func(command api.Command) error { given = command; return nil })
			return given, err
		}},
		{"Snapshots", func(c C, s S, id stack.ID) (any, error) { return s.Snapshots(c, only(id)) }},
		{"TakeSnapshots", func(c C, s S, id stack.ID) (any, error) { return s.TakeSnapshots(c, only(id)) }},
		{"ShowSnapshot", func(c C, s S, id stack.ID) (any, error) { return s.ShowSnapshot(c, id, "s1") }},
		{"DiffSnapshots", func(c C, s S, id stack.ID) (any, error) { return s.DiffSnapshots(c, id, "s1", "s2") }},
		{"VerifySnapshots", func(c C, s S, id stack.ID) (any, error) { return s.VerifySnapshots(c, only(id)) }},
		{"Restore", func(c C, s S, id stack.ID) (any, error) {
			return s.Restore(c, api.RestoreRequest{Stack: id, Snapshot: "s1", At: at, DryRun: true}, nil)
		}},
		{"Restore file", func(c C, s S, id stack.ID) (any, error) {
			return s.Restore(c, api.RestoreRequest{Stack: id, At: at, DryRun: true}, strings.NewReader(`{"version": 4}`))
		}},
		{"Restore all", func(c C, s S, id stack.ID) (any, error) {
			return s.Restore(c, api.RestoreRequest{Stack: id, All: true}, nil)
		}},
	}
}

func firstEvent(ctx context.Context, svc api.Service) (first api.Event, err error) {
	enough := errors.New("enough")
	err = svc.Watch(ctx, func(event api.Event) error {
		first = event
		return enough
	})
	if errors.Is(err, enough) {
		return first, nil
	}
	return first, err
}
