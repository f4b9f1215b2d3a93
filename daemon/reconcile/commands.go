package reconcile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"driftless/daemon/api"
	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// done records what a person's command did, or that it failed, and passes the error on.
func (t *Turn) done(what string, err error) error {
	t.ran, t.Run.Result, t.Run.Message = true, stack.ResultDone, what
	if err != nil {
		t.Run.Result, t.Run.Message = stack.ResultFailed, t.Secrets.Text(fmt.Sprintf("%s: %v", what, err))
		err = api.Errorf(api.CodeConflict, "%s", t.Run.Message)
	}
	t.logf("%s", t.Run.Message)
	return errors.Join(err, t.record())
}

// replan makes a run due, and ends any plan that waits.
func (t *Turn) replan() {
	t.Ledger.Condition, t.Ledger.Wanted = stack.Condition{Status: stack.Pending}, ""
	t.Ledger.Held, t.Ledger.Approval, t.Proposal = nil, nil, nil
}

// Reject turns down the plan that waits, or withdraws a destroy. Given an ID, it refuses any other plan.
func (t *Turn) Reject(seen stack.PlanID) error {
	l := &t.Ledger
	if seen != "" && (l.Held == nil || l.Held.ID != seen) {
		return api.Errorf(api.CodeConflict, "plan %s does not wait, so nothing was rejected; `driftless status %s` shows what does", seen, t.ID.ShellWord())
	}
	if l.Destroying != "" {
		l.Destroying = ""
		t.replan()
		return t.done("withdraw the destroy", nil)
	}
	if l.Held == nil || !gate.Approvable(l.Condition) {
		return api.Errorf(api.CodeConflict, "%s has no plan that waits for a decision", t.ID)
	}
	l.Memory.Rejected, l.Condition, t.Proposal = l.Held.ID, gate.Rejection(t.ID, l.Held.ID), nil
	t.Run.Plan = l.Held
	return t.done("reject plan "+string(l.Held.ID), nil)
}

// AskDestroy has the next runs plan a destroy, until it is approved, rejected or overtaken by a push.
func (t *Turn) AskDestroy() error {
	if t.Ledger.Good == nil {
		return api.Errorf(api.CodeConflict, "%s has never planned cleanly, so there is no code to destroy it with", t.ID)
	}
	t.Ledger.Destroying = t.wanted()
	t.replan()
	return t.done("ask for a destroy", nil)
}

// AskUpgrade has the next run choose providers and remote modules anew.
func (t *Turn) AskUpgrade() error {
	t.Ledger.Upgrade = true
	t.replan()
	return t.done("ask for an upgrade", nil)
}

// Forget drops a stack that git no longer asks for. Its resources, state and snapshots stay.
func (t *Turn) Forget() error {
	if t.Tracking.Presence == store.Tracked {
		return api.Errorf(api.CodeConflict, `%s is still in git: set on_delete = "keep", then remove its manifest`, t.ID)
	}
	t.dropped = true
	return t.done("forget the stack", nil)
}

// Unprotect lifts the protection of the blocks that declare the addresses, until the next apply.
func (t *Turn) Unprotect(addresses []stack.Address) error {
	memory := t.Ledger.Memory
	var blocks []stack.Address
	for _, address := range addresses {
		if !slices.Contains(memory.Protected, address.Block()) && !slices.Contains(memory.Lifted, address.Block()) {
			return api.Errorf(api.CodeInvalid, "%s is not protected; `driftless status %s` lists what is", address, t.ID.ShellWord())
		}
		blocks = append(blocks, address.Block())
	}
	t.Ledger.Memory = memory.Unprotect(blocks)
	t.replan()
	return t.done(fmt.Sprintf("unprotect %q", blocks), nil)
}

// reach returns the goal with which a person works on the state: git's code if it can be run,
// and else the last that could.
func (t *Turn) reach(ctx context.Context) (*goal, error) {
	recipe, err := t.Target.recipe(t.Config)
	if err == nil {
		var g *goal
		if g, err = t.current(ctx, resolvable(t.Config, recipe)); err == nil && (t.Ledger.Reason != stack.ReasonInit || t.Ledger.Good == nil) {
			return g, nil
		}
	}
	if t.Ledger.Good == nil {
		return nil, err
	}
	return t.lastGood(ctx, gate.Reconcile)
}

// pullOwn reads the state that a goal leads to, unless it is another stack's.
func (t *Turn) pullOwn(ctx context.Context, g *goal) (runner.Result, error) {
	if err := t.askSnapshots(ctx); err != nil { // A person's command is the way past backups that do not answer.
		t.logf("going on without the snapshots: %v", err)
	}
	result := t.launch(ctx, g.req, runner.OpPull)
	if result.Setup != nil {
		var lineage string
		if result.State != nil {
			lineage = result.State.Lineage
		}
		if owner := t.Fleet.Claim(t.ID, result.Setup.Location, lineage); owner != "" {
			return result, errors.New(gate.Shared(result.Setup.Location, owner).Message)
		}
	}
	return result, result.Err()
}

// AcceptState takes the backend's state as the truth.
func (t *Turn) AcceptState(ctx context.Context) error {
	return t.done("accept the state", t.acceptState(ctx))
}

func (t *Turn) acceptState(ctx context.Context) error {
	g, err := t.reach(ctx)
	if err != nil {
		return err
	}
	result, err := t.pullOwn(ctx, g)
	if err != nil {
		return err
	}
	t.see(result.Setup, *result.State)
	t.Ledger.Good = &g.recipe
	return errors.Join(t.keep(stack.CauseAccepted), t.stateReplaced())
}

// stateReplaced follows a person's choice of state: what was owed to the old one is void, and
// the next plan with changes waits.
func (t *Turn) stateReplaced() error {
	t.Ledger.Memory.Restored, t.Ledger.Recalled, t.Ledger.Unread = true, true, false
	t.replan()
	return os.RemoveAll(t.handle().Path(runner.UnsavedFile))
}

// Unlock returns the holder of the state's lock, and releases it if lockID names it.
func (t *Turn) Unlock(ctx context.Context, lockID string) (*stack.Lock, error) {
	g, err := t.reach(ctx)
	if err != nil {
		return nil, err
	}
	g.req.LockID = lockID
	result := t.launch(ctx, g.req, runner.OpUnlock)
	if lock := result.Lock; result.Failure == nil && lock != nil && lock.ID == "" {
		return nil, api.Errorf(api.CodeConflict,
			"the state is locked by %s, and the backend gives that lock no ID, so it cannot be released from here; end its holder, or release it in the backend", lock.Who)
	}
	if result.Failure != nil || lockID == "" || result.Lock == nil {
		return result.Lock, result.Err()
	}
	if !result.Released {
		return nil, api.Errorf(api.CodeConflict, "the state is now locked by %s, with lock %s and not %s", result.Lock.Who, result.Lock.ID, lockID)
	}
	if t.Ledger.Reason == stack.ReasonLocked {
		t.Ledger.Wanted = ""
	}
	return result.Lock, t.done(fmt.Sprintf("release lock %s of %s", lockID, result.Lock.Who), nil)
}

// Exec lends the stack's engine to a person, between two snapshots.
func (t *Turn) Exec(ctx context.Context, use func(api.Command) error) error {
	return t.done("run the engine by hand", t.exec(ctx, use))
}

func (t *Turn) exec(ctx context.Context, use func(api.Command) error) error {
	g, err := t.reach(ctx)
	if err != nil {
		return err
	}
	before, err := t.pullOwn(ctx, g)
	if err != nil {
		return err
	}
	lost := t.Ledger.Memory.Loss(before.State.State) != ""
	if !lost {
		t.see(before.Setup, *before.State)
	}
	if err := t.keepFound(stack.CauseBeforeExec, before); err != nil {
		return err
	}
	t.Proposal = nil
	t.Fleet.Show(t, stack.Applying)
	used := runner.Lend(ctx, g.req, func(dir string, env []string) error {
		return use(api.Command{Path: g.req.Engine.Path, Dir: dir, Env: env})
	})
	// The state is read even if the person's command has gone away.
	after := t.launch(context.WithoutCancel(ctx), g.req, runner.OpPull)
	if after.Failure != nil || after.State.State == before.State.State {
		return errors.Join(used, after.Err())
	}
	t.see(after.Setup, *after.State)
	t.Ledger.Good, t.Ledger.Recalled = &g.recipe, true
	// What was taken out of the state still exists, and the next plan would create it again.
	t.Ledger.Memory.Restored = t.Ledger.Memory.Restored || lost || after.State.Resources < before.State.Resources
	t.replan()
	return errors.Join(used, t.keep(stack.CauseAfterExec))
}
