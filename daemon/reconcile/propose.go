package reconcile

import (
	"context"
	"slices"
	"time"

	"driftless/internal/stack"
	"driftless/planner"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// freshFor is how long a saved plan may be applied. An older one may hold tokens that have expired.
const freshFor = 5 * time.Minute

// Proposal is a saved plan, and what is known around it.
type Proposal struct {
	*goal
	made   time.Time
	result runner.Result
	// failure is set if the engine refused the plan, having saved what it would have changed.
	failure error
	facts   gate.Facts
}

// Stale reports whether the plan is too old to be applied as it is.
func (p *Proposal) Stale() bool { return p == nil || time.Since(p.made) >= freshFor }

// propose returns the plan that a person has just reviewed or, failing that, a new one.
func (t *Turn) propose(ctx context.Context, g *goal) (*Proposal, error) {
	reviewed := t.Proposal
	t.Proposal, t.ran = nil, true
	t.Run.Commit = g.recipe.Commit
	current := !reviewed.Stale() && reviewed.inputs == g.inputs && reviewed.intent == g.intent && reviewed.facts.Memory.Seen == t.Ledger.Memory.Seen
	if current && t.Approval != nil && reviewed.facts.Plan.ID == t.Approval.Plan {
		t.logf("plan %s was approved by %s", t.Approval.Plan, t.Approval.Actor)
		return &Proposal{goal: g, made: reviewed.made, result: reviewed.result}, nil
	}

	t.Fleet.Show(t, stack.Planning)
	req := g.req
	req.Seed, req.Upgrade = !t.Ledger.Memory.Seen.Exists() && !t.Ledger.Memory.Applied, t.Ledger.Upgrade
	req.Verify = t.Ledger.Unverified && g.intent == gate.Reconcile
	if g.inputs == t.Ledger.Settled {
		req.Ignored = t.Tracking.Spec.Drift.Ignore
	}
	p := &Proposal{goal: g, made: time.Now(), result: t.launch(ctx, req, runner.OpPlan)}
	if setup := p.result.Setup; setup != nil {
		t.Ledger.Engine, t.Ledger.Version, t.Ledger.Upgrade = g.recipe.Engine, g.recipe.Version, false
		t.Ledger.Chosen, t.Ledger.Warnings = setup.Chosen, setup.Warnings
		g.req.Chosen = setup.Chosen
		t.learnProtections(p)
	}
	if p.failure = p.result.Err(); p.failure != nil && (p.result.Plan == nil || p.result.Failure.Reason != stack.ReasonPlan) {
		return nil, p.failure
	}
	return p, nil
}

// learnProtections learns from any revision that could be read, whether or not it planned. Old
// code that is planned for a destroy can add a protection, and cannot end one.
func (t *Turn) learnProtections(p *Proposal) {
	declared := gate.Declared{}
	for block, protected := range p.result.Setup.Declared {
		if protected || p.intent == gate.Reconcile {
			declared[block] = protected
		}
	}
	t.Ledger.Memory = t.Ledger.Memory.Declare(declared)
	if p.result.Plan != nil {
		t.Ledger.Memory = t.Ledger.Memory.Follow(p.result.Plan, declared)
	}
}

// explainsFailure reports whether the verdict is a better account of a refused plan than the engine's.
func (p *Proposal) explainsFailure(v gate.Verdict) bool { return v.Reason == stack.ReasonProtected }

// gather collects the facts that the gate judges by.
func (t *Turn) gather(ctx context.Context, p *Proposal) error {
	setup, plan := p.result.Setup, *p.result.Plan
	plan.Stack, plan.Commit, plan.Time = t.ID, p.recipe.Commit, p.made.UTC()
	f := &p.facts
	*f = gate.Facts{
		Spec: t.Tracking.Spec, Intent: p.intent, Plan: &plan, Now: time.Now(), Location: setup.Location,
		InputsChanged: p.inputs != t.Ledger.Settled, Fresh: t.Tracking.Fresh || t.Ledger.AsNew, Suspicious: t.Tracking.Suspicious,
	}
	if p.result.Failure != nil {
		// The state of a refused plan is not known, and only its protections are judged.
		f.Memory, f.State = t.Ledger.Memory, t.Ledger.Memory.Seen
		return nil //nolint:nilerr // The caller reports the failure, unless the gate explains it.
	}
	f.State = p.result.State.State
	if err := t.findState(ctx, p); err != nil {
		return err
	}
	f.Memory = t.Ledger.Memory
	if f.Trusted() && f.MovedFrom == "" {
		t.trust(p)
		f.Memory = t.Ledger.Memory
	}

	// The server is left out: through a tunnel, its address may be another on each run.
	plan.ID = planner.Identify(&plan, planner.Basis{
		Inputs: p.inputs, Location: stack.Location(f.Location.Name()), State: f.State, Destroy: p.intent != gate.Reconcile, MovedFrom: f.MovedFrom,
	})
	t.takeApproval(p)
	if plan.Empty() {
		return nil
	}
	var err error
	f.Refusal, err = t.Site.Refusal(ctx, t.Config.Policies, p.request())
	return err
}

// request is the one that follows up on the plan, in the environment that its hooks made.
func (p *Proposal) request() runner.Request {
	req := p.req
	req.HookEnv, req.Secrets = p.result.HookEnv, slices.Concat(req.Secrets, p.result.Secrets)
	return req
}

// trust remembers what a clean plan on the stack's own state has shown.
func (t *Turn) trust(p *Proposal) {
	found := *p.result.State
	found.Addresses = slices.Clone(found.Addresses)
	for _, c := range p.result.Plan.Changes {
		if c.MovedFrom != "" { // It keeps its old address until the move is applied.
			found.Addresses = append(found.Addresses, c.MovedFrom)
		}
	}
	t.see(p.result.Setup, found)
	t.Ledger.Memory = t.Ledger.Memory.Acquit(p.result.Plan, found.Addresses)
	t.Ledger.Good, t.Ledger.Checked = &p.recipe, time.Now().UTC()
}

// takeApproval spends the turn's approval on this plan, whether or not it names it.
func (t *Turn) takeApproval(p *Proposal) {
	f, approval := &p.facts, t.Approval
	t.Approval = nil
	if approval == nil || approval.Plan != f.Plan.ID {
		return
	}
	t.Run.Actor, t.Passed = approval.Actor, true
	if f.MovedFrom != "" && approval.AsNew {
		t.Ledger.AsNew, t.Ledger.Awaits = true, ""
		t.trust(p)
		f.MovedFrom, f.Memory = "", t.Ledger.Memory
	}
	f.Approved = approval.Plan
}
