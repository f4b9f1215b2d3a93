package reconcile

import (
	"context"

	"driftless/internal/stack"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// departure deals with a stack whose manifest has left git. It either drops the stack, or returns
// the goal of destroying it.
func (t *Turn) departure(ctx context.Context) (*goal, error) {
	memory, id := t.Ledger.Memory, t.ID.ShellWord()
	if !memory.Applied && !memory.Seen.Exists() && memory.Seen.Resources == 0 {
		t.dropped = true
		return nil, nil
	}
	wait := func(obstacle string) error {
		return halted(stack.Waiting, stack.ReasonDependency,
			"the manifest has left git, and %s; to give the stack up instead, and leave its resources unmanaged, run `driftless forget %s`", obstacle, id)
	}
	if obstacle := t.Fleet.Obstacle(t.ID); obstacle != "" && memory.Seen.Resources > 0 {
		return nil, wait(obstacle)
	}
	if t.Tracking.Spec.OnDelete == stack.DeleteKeep {
		t.dropped = true
		return nil, nil
	}
	g, err := t.lastGood(ctx, gate.Remove)
	if err != nil {
		return nil, err
	}
	result := t.launch(ctx, g.req, runner.OpPull)
	if result.Failure != nil {
		t.ran = true
		return nil, result.Failure
	}
	// A state that was emptied by hand has moved on; one that is missing or older is lost.
	now := result.State
	emptied := now.Lineage == memory.Seen.Lineage && now.Serial > memory.Seen.Serial
	if loss := memory.Loss(now.State); loss != "" && !emptied {
		return nil, &halt{Condition: gate.Lost(t.ID, result.Setup.Location, loss)}
	}
	if now.Resources > 0 {
		t.see(result.Setup, *now)
		if obstacle := t.Fleet.Obstacle(t.ID); obstacle != "" {
			return nil, wait(obstacle)
		}
		return g, nil
	}
	if strays := memory.Strays(); strays != "" {
		return nil, halted(stack.NeedsApproval, stack.ReasonInterrupted, "the manifest has left git, but %s; delete what exists, then run `driftless forget %s`", strays, id)
	}
	err = t.keep(stack.CauseAccepted) // Else a later stack of this name would take its state for lost.
	t.dropped = err == nil
	return nil, err
}
