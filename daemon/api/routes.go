package api

import (
	"context"
	"net/http"
	"reflect"

	"driftless/internal/stack"
)

// Prefix is the path under which the API is served.
const Prefix = "/api/v1/"

// The route table. Handler serves these, Client calls them, and the OpenAPI description is made
// from them, so the three cannot disagree.
var (
	statusRoute = get("status", "Where sources and stacks stand",
		func(ctx context.Context, s Service, in manyStacks) (Status, error) { return s.Status(ctx, in.Stacks) })
	planRoute = get("plan", "A stack's waiting plan, or else its last one with changes",
		func(ctx context.Context, s Service, in oneStack) (stack.Plan, error) { return s.Plan(ctx, in.Stack) })
	runsRoute = get("runs", "Runs, newest first",
		func(ctx context.Context, s Service, in RunsQuery) (out runList, err error) {
			if in.Limit < 0 {
				return out, Errorf(CodeInvalid, `the argument "limit" is negative`)
			}
			out.Runs, err = s.Runs(ctx, in)
			return out, err
		})
	outputsRoute = get("outputs", "A stack's outputs",
		func(ctx context.Context, s Service, in outputsQuery) (stack.Values, error) {
			return s.Outputs(ctx, in.Stack, in.ShowSensitive)
		})
	logsRoute = stream[LogsQuery]{
		spec: spec{method: http.MethodGet, name: "logs", summary: "The log of one run", produces: mediaText},
		run:  serveLogs,
	}
	eventsRoute = stream[nothing]{
		spec: spec{method: http.MethodGet, name: "events", summary: "Each change, as a server-sent event", produces: mediaEvents},
		run:  serveEvents,
	}

	syncRoute = post("sync", "Fetch, and reconcile now",
		func(ctx context.Context, s Service, in SyncRequest) (Status, error) { return s.Sync(ctx, in) })
	approveRoute = post("approve", "Apply the waiting plan",
		func(ctx context.Context, s Service, in ApproveRequest) (Stack, error) {
			if in.Plan == "" {
				return Stack{}, Errorf(CodeInvalid, `the argument "plan" is missing; give the ID of the plan that you reviewed`)
			}
			return s.Approve(ctx, in)
		})
	rejectRoute = post("reject", "Decline the waiting plan",
		func(ctx context.Context, s Service, in RejectRequest) (Stack, error) { return s.Reject(ctx, in) })
	cancelRoute  = post("cancel", "Interrupt runs", onStacks(Service.Cancel))
	resumeRoute  = post("resume", "Reconcile paused stacks again", onStacks(Service.Resume))
	upgradeRoute = post("upgrade", "Choose providers anew", onStacks(Service.Upgrade))
	pauseRoute   = post("pause", "Stop reconciling stacks",
		func(ctx context.Context, s Service, in PauseRequest) (out stackList, err error) {
			out.Stacks, err = s.Pause(ctx, in)
			return out, err
		})
	previewRoute = post("preview", "Plan a stack at another ref",
		func(ctx context.Context, s Service, in previewRequest) (Preview, error) {
			return s.Preview(ctx, in.Stack, in.Ref)
		})
	destroyRoute = post("destroy", "Plan a destroy, for approval", onStack(Service.Destroy))
	forgetRoute  = post("forget", "Drop a removed stack, keeping its resources",
		func(ctx context.Context, s Service, in oneStack) (nothing, error) {
			return nothing{}, s.Forget(ctx, in.Stack)
		})
	unprotectRoute = post("unprotect", "Lift the protection of addresses",
		func(ctx context.Context, s Service, in unprotectRequest) (Stack, error) {
			return s.Unprotect(ctx, in.Stack, in.Addresses)
		})

	acceptStateRoute = post("accept-state", "Take the backend's state as the truth", onStack(Service.AcceptState))
	unlockRoute      = post("unlock", "Show a state lock's holder, and release the lock if lock_id names it",
		func(ctx context.Context, s Service, in unlockRequest) (out lockHolder, err error) {
			out.Lock, err = s.Unlock(ctx, in.Stack, in.LockID)
			return out, err
		})
	execRoute = stream[oneStack]{
		spec: spec{
			method: http.MethodPost, name: "exec", consumes: mediaJSON, produces: mediaJSON,
			summary: "Hold a stack for a command run by hand, until the request's body ends (socket only)",
			body:    reflect.TypeFor[execEnd](), answer: reflect.TypeFor[Command](),
		},
		run: serveExec,
	}

	snapshotsRoute = get("snapshots", "Snapshots, newest first",
		func(ctx context.Context, s Service, in manyStacks) (out snapshotList, err error) {
			out.Snapshots, err = s.Snapshots(ctx, in.Stacks)
			return out, err
		})
	takeRoute = post("snapshots/take", "Snapshot stacks now",
		func(ctx context.Context, s Service, in manyStacks) (out outcomeList, err error) {
			out.Outcomes, err = s.TakeSnapshots(ctx, in.Stacks)
			return out, err
		})
	showRoute = get("snapshots/show", "One snapshot, with its addresses",
		func(ctx context.Context, s Service, in snapshotQuery) (SnapshotDetail, error) {
			return s.ShowSnapshot(ctx, in.Stack, in.Snapshot)
		})
	diffRoute = get("snapshots/diff", "The difference between two snapshots",
		func(ctx context.Context, s Service, in diffQuery) (out changeList, err error) {
			out.Changes, err = s.DiffSnapshots(ctx, in.Stack, in.From, in.To)
			return out, err
		})
	verifyRoute = post("snapshots/verify", "Read every copy of the stacks' snapshots",
		func(ctx context.Context, s Service, in manyStacks) (Verification, error) {
			return s.VerifySnapshots(ctx, in.Stacks)
		})
	restoreRoute = post("restore", "Write snapshots back to their backends",
		func(ctx context.Context, s Service, in RestoreRequest) (out restoredList, err error) {
			out.Restored, err = s.Restore(ctx, in, nil)
			return out, err
		})
	restoreFileRoute = upload[RestoreRequest, restoredList]{
		spec: spec{
			method: http.MethodPost, name: "restore/file", consumes: mediaFile, produces: mediaJSON,
			summary: "Write the state in the request's body to a stack's backend",
		},
		run: restoreFile,
	}
)

func routes() []route {
	return []route{
		statusRoute, planRoute, runsRoute, outputsRoute, logsRoute, eventsRoute,
		syncRoute, approveRoute, rejectRoute, cancelRoute, pauseRoute, resumeRoute, previewRoute,
		upgradeRoute, destroyRoute, forgetRoute, unprotectRoute,
		acceptStateRoute, unlockRoute, execRoute,
		snapshotsRoute, takeRoute, showRoute, diffRoute, verifyRoute, restoreRoute, restoreFileRoute,
	}
}

func onStack(method func(Service, context.Context, stack.ID) (Stack, error)) operation[oneStack, Stack] {
	return func(ctx context.Context, s Service, in oneStack) (Stack, error) { return method(s, ctx, in.Stack) }
}

func onStacks(method func(Service, context.Context, []string) ([]Stack, error)) operation[manyStacks, stackList] {
	return func(ctx context.Context, s Service, in manyStacks) (out stackList, err error) {
		out.Stacks, err = method(s, ctx, in.Stacks)
		return out, err
	}
}
