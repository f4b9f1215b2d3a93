package access

import (
	"context"
	"io"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
)

// Guard enforces the role and scope of the context's Principal on every method of svc, and leaves
// out of lists and events what they may not see.
func Guard(svc api.Service) api.Service { return guard{svc} }

// guard does not embed the service: a method that is added there must be given a role here.
type guard struct{ svc api.Service }

// onStack calls a method if the principal has the role on its stack.
func onStack[T any](ctx context.Context, role config.Role, id stack.ID, call func() (T, error)) (none T, err error) {
	if err := allow(ctx, role, id); err != nil {
		return none, err
	}
	answer, err := call()
	return shown(From(ctx), answer), err
}

// onStacks calls a method with those of the matching stacks on which the principal has the role.
func onStacks[T any](ctx context.Context, g guard, role config.Role, patterns []string, call func(context.Context, []string) (T, error)) (none T, err error) {
	narrowed, err := g.narrow(ctx, role, patterns)
	if err != nil {
		return none, err
	}
	answer, err := call(ctx, narrowed)
	return shown(From(ctx), answer), err
}

func (g guard) Status(ctx context.Context, patterns []string) (api.Status, error) {
	read := func(ctx context.Context, patterns []string) (api.Status, error) {
		status, err := g.svc.Status(ctx, patterns)
		return From(ctx).filter(status), err
	}
	if len(patterns) == 0 && From(ctx).CanSomewhere(config.Viewer) {
		return read(ctx, nil)
	}
	return onStacks(ctx, g, config.Viewer, patterns, read)
}

func (g guard) Watch(ctx context.Context, send func(api.Event) error) error {
	p := From(ctx)
	if !p.CanSomewhere(config.Viewer) {
		return api.Errorf(api.CodeForbidden, "%s does not have the %s role", p.Name, config.Viewer)
	}
	return g.svc.Watch(ctx, func(event api.Event) error {
		if (event.Source != nil && !p.seesSource(event.Source.Name)) || (event.Stack != nil && !p.Can(config.Viewer, event.Stack.ID)) {
			return nil
		}
		if event.Stack != nil {
			event.Stack = new(p.visible(*event.Stack))
		}
		return send(event)
	})
}

func (g guard) Plan(ctx context.Context, id stack.ID) (stack.Plan, error) {
	return onStack(ctx, config.Viewer, id, func() (stack.Plan, error) { return g.svc.Plan(ctx, id) })
}

func (g guard) Runs(ctx context.Context, q api.RunsQuery) ([]stack.Run, error) {
	return onStacks(ctx, g, config.Viewer, q.Stacks, func(ctx context.Context, patterns []string) ([]stack.Run, error) {
		q.Stacks = patterns
		return g.svc.Runs(ctx, q)
	})
}

// Logs relies on the service to refuse a run that is not the stack's.
func (g guard) Logs(ctx context.Context, q api.LogsQuery, out io.Writer) error {
	if err := allow(ctx, config.Viewer, q.Stack); err != nil {
		return err
	}
	return g.svc.Logs(ctx, q, out)
}

func (g guard) Outputs(ctx context.Context, id stack.ID, showSensitive bool) (stack.Values, error) {
	role := config.Viewer
	if showSensitive {
		role = config.Admin
	}
	return onStack(ctx, role, id, func() (stack.Values, error) { return g.svc.Outputs(ctx, id, showSensitive) })
}

func (g guard) Sync(ctx context.Context, req api.SyncRequest) (api.Status, error) {
	return onStacks(ctx, g, config.Approver, req.Stacks, func(ctx context.Context, patterns []string) (api.Status, error) {
		req.Stacks = patterns
		status, err := g.svc.Sync(ctx, req)
		return From(ctx).filter(status), err
	})
}

func (g guard) Approve(ctx context.Context, req api.ApproveRequest) (api.Stack, error) {
	// Approving a move takes the state of another stack.
	scoped := api.WithScope(ctx, func(id stack.ID) bool { return From(ctx).Can(config.Approver, id) })
	return onStack(ctx, config.Approver, req.Stack, func() (api.Stack, error) { return g.svc.Approve(scoped, req) })
}

func (g guard) Reject(ctx context.Context, req api.RejectRequest) (api.Stack, error) {
	return onStack(ctx, config.Approver, req.Stack, func() (api.Stack, error) { return g.svc.Reject(ctx, req) })
}

func (g guard) Cancel(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return onStacks(ctx, g, config.Approver, patterns, g.svc.Cancel)
}

func (g guard) Pause(ctx context.Context, req api.PauseRequest) ([]api.Stack, error) {
	return onStacks(ctx, g, config.Approver, req.Stacks, func(ctx context.Context, patterns []string) ([]api.Stack, error) {
		req.Stacks = patterns
		return g.svc.Pause(ctx, req)
	})
}

func (g guard) Resume(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return onStacks(ctx, g, config.Approver, patterns, g.svc.Resume)
}

func (g guard) Preview(ctx context.Context, id stack.ID, ref string) (api.Preview, error) {
	return onStack(ctx, config.Approver, id, func() (api.Preview, error) { return g.svc.Preview(ctx, id, ref) })
}

func (g guard) Upgrade(ctx context.Context, patterns []string) ([]api.Stack, error) {
	return onStacks(ctx, g, config.Admin, patterns, g.svc.Upgrade)
}

func (g guard) Destroy(ctx context.Context, id stack.ID) (api.Stack, error) {
	return onStack(ctx, config.Admin, id, func() (api.Stack, error) { return g.svc.Destroy(ctx, id) })
}

func (g guard) Forget(ctx context.Context, id stack.ID) error {
	if err := allow(ctx, config.Admin, id); err != nil {
		return err
	}
	return g.svc.Forget(ctx, id)
}

func (g guard) Unprotect(ctx context.Context, id stack.ID, addresses []stack.Address) (api.Stack, error) {
	return onStack(ctx, config.Admin, id, func() (api.Stack, error) { return g.svc.Unprotect(ctx, id, addresses) })
}

func (g guard) AcceptState(ctx context.Context, id stack.ID) (api.Stack, error) {
	return onStack(ctx, config.Admin, id, func() (api.Stack, error) { return g.svc.AcceptState(ctx, id) })
}

func (g guard) Unlock(ctx context.Context, id stack.ID, lockID string) (*stack.Lock, error) {
	return onStack(ctx, config.Admin, id, func() (*stack.Lock, error) { return g.svc.Unlock(ctx, id, lockID) })
}

// Exec would hand out the stack's credentials.
func (guard) Exec(context.Context, stack.ID, func(api.Command) error) error {
	return api.Errorf(api.CodeForbidden, "exec works only on the daemon's machine: run it there, without --server")
}

func (g guard) Snapshots(ctx context.Context, patterns []string) ([]api.Snapshot, error) {
	return onStacks(ctx, g, config.Viewer, patterns, g.svc.Snapshots)
}

func (g guard) TakeSnapshots(ctx context.Context, patterns []string) ([]api.SnapshotOutcome, error) {
	return onStacks(ctx, g, config.Approver, patterns, g.svc.TakeSnapshots)
}

func (g guard) ShowSnapshot(ctx context.Context, id stack.ID, snapshot stack.SnapshotID) (api.SnapshotDetail, error) {
	return onStack(ctx, config.Viewer, id, func() (api.SnapshotDetail, error) { return g.svc.ShowSnapshot(ctx, id, snapshot) })
}

func (g guard) DiffSnapshots(ctx context.Context, id stack.ID, from, to stack.SnapshotID) ([]stack.Change, error) {
	return onStack(ctx, config.Viewer, id, func() ([]stack.Change, error) { return g.svc.DiffSnapshots(ctx, id, from, to) })
}

func (g guard) VerifySnapshots(ctx context.Context, patterns []string) (api.Verification, error) {
	return onStacks(ctx, g, config.Admin, patterns, g.svc.VerifySnapshots)
}

func (g guard) Restore(ctx context.Context, req api.RestoreRequest, file io.Reader) ([]api.Restored, error) {
	if p := From(ctx); req.All && !p.CanEverywhere(config.Admin) {
		return nil, api.Errorf(api.CodeForbidden, "restoring all needs the %s role on every stack, and %s does not have that", config.Admin, p.Name)
	}
	return onStack(ctx, config.Admin, req.Stack, func() ([]api.Restored, error) { return g.svc.Restore(ctx, req, file) })
}
