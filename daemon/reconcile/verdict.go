package reconcile

import (
	"context"
	"errors"
	"os"
	"slices"

	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/planner/gate"
	"driftless/planner/kube"
	"driftless/planner/runner"
)

// report puts a judged plan in the run and the ledger.
func (t *Turn) report(p *Proposal, v gate.Verdict) {
	t.Run.Plan, t.Run.Drift, t.plan = nil, 0, nil
	if v.Step == gate.Settle {
		return
	}
	summary := p.facts.Plan.Summary()
	t.Run.Plan, t.plan = &summary, p.facts.Plan
	if p.facts.Trusted() {
		t.Run.Drift = len(p.facts.Drift())
	}
	t.Ledger.Drift = t.Run.Drift
	t.logf("plan %s: %d to add, %d to change, %d to destroy", summary.ID, summary.Add, summary.Change, summary.Destroy)
}

func (t *Turn) hold(p *Proposal, v gate.Verdict) error {
	t.Ledger.Held = t.Run.Plan
	// A saved plan holds the state in plain, so that of an encrypted one is made again at its approval.
	if gate.Approvable(v.Condition) && !p.result.Setup.Sealed {
		t.Proposal = p
	}
	return &halt{Condition: v.Condition, until: v.Until}
}

// settle records that the stack is as its goal would have it.
func (t *Turn) settle(ctx context.Context, p *Proposal) error {
	t.Ledger.Memory = p.facts.Settled()
	if strays := t.Ledger.Memory.Strays(); strays != "" {
		t.Ledger.Warnings = append(slices.Clone(t.Ledger.Warnings), strays)
	}
	if p.facts.InputsChanged {
		t.Ledger.AppliedCommit = p.recipe.Commit
	}
	return t.arrive(ctx, p.intent)
}

// arrive is the end of a run that has reached its goal, by an apply or without one.
func (t *Turn) arrive(ctx context.Context, intent gate.Intent) error {
	t.Ledger.Drift, t.Ledger.Unverified = 0, false
	switch intent {
	case gate.Remove:
		t.dropped = true
		return nil
	case gate.Destroy:
		t.Ledger.Destroying, t.Ledger.Settled, t.Ledger.Wanted = "", "", ""
		t.Pause = &store.Pause{By: t.Run.Actor, Reason: "it was destroyed, and resuming creates it again", Destroyed: true}
		return nil
	}
	t.Ledger.Settled = t.Ledger.Inputs
	return t.export(ctx)
}

// ExpirePlan removes the saved plan if it is too old to be applied.
func (t *Turn) ExpirePlan() error {
	if t.Proposal.Stale() {
		t.Proposal = nil
	}
	return t.tidy()
}

// tidy removes the files of the turn that hold secrets, but for a plan that waits.
func (t *Turn) tidy() error {
	if t.Ledger.Applying != nil {
		return nil
	}
	files := []runner.File{runner.StateFile, runner.PushFile, runner.ResultFile, runner.JournalFile, kube.RecordFile}
	if t.Proposal == nil {
		files = append(files, runner.PlanFile, runner.PlanJSON)
	}
	var all error
	for _, file := range files {
		all = errors.Join(all, os.RemoveAll(t.handle().Path(file)))
	}
	return all
}

// export gives the outputs to the Kubernetes Secret that the manifest names.
func (t *Turn) export(ctx context.Context) error {
	to := t.Tracking.Spec.Export
	if to == nil {
		return nil
	}
	cluster, err := kube.Connect("")
	if err == nil {
		err = cluster.Export(ctx, t.ID, *to, t.Config.OutputNamespaces, t.Ledger.Outputs)
	}
	if err != nil {
		return failed(stack.ReasonHook, "write the outputs to Secret %s/%s: %v", to.Namespace, to.Name, err)
	}
	return nil
}
