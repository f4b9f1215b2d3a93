package reconcile

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"driftless/daemon/api"
	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// Preview plans the target, which is of another ref, against the stack's state, and says what the
// gates would. It needs no turn of its own: it works in a home that it removes, and its copy of
// the record is never saved.
func (t *Turn) Preview(ctx context.Context) api.Preview {
	preview, err := t.preview(ctx)
	if err != nil {
		preview.Verdict = stack.Condition{Status: stack.Failed, Reason: reasonOf(err), Message: err.Error()}
	}
	preview.Plan.Stack, preview.Plan.Commit, preview.Plan.Time = t.ID, t.Target.Revision.Commit, time.Now().UTC()
	preview.Verdict.Message = t.Secrets.Text(preview.Verdict.Message)
	return preview
}

// PreviewRemoval says what would become of a stack whose manifest another ref lacks.
func (t *Turn) PreviewRemoval() api.Preview {
	plan := stack.Plan{ID: previewID, Stack: t.ID, Commit: t.Target.Revision.Commit, Time: time.Now().UTC()}
	if t.Tracking.Spec.OnDelete != stack.DeleteKeep {
		for _, block := range t.Ledger.Blocks {
			plan.Changes = append(plan.Changes, stack.Change{Address: block, Action: stack.Delete})
		}
	}
	memory := t.Ledger.Memory
	return previewOf(plan, gate.Judge(gate.Facts{
		Spec: t.Tracking.Spec, Intent: gate.Remove, Plan: &plan, Memory: memory, Now: time.Now(), Location: memory.Location, State: memory.Seen,
	}))
}

// previewID is one that no saved plan has, so nothing of a preview can be approved.
const previewID stack.PlanID = "preview"

func previewOf(plan stack.Plan, verdict gate.Verdict) api.Preview {
	if verdict.Step != gate.Stop {
		verdict.Status = stack.InSync
	}
	return api.Preview{Plan: plan, Verdict: verdict.WithoutApproval()}
}

func (t *Turn) preview(ctx context.Context) (api.Preview, error) {
	recipe, err := t.Target.recipe(t.Config)
	if err != nil {
		return api.Preview{}, failed(stack.ReasonManifest, "%v", err)
	}
	g, err := t.withEngine(ctx, recipe)
	if err != nil {
		return api.Preview{}, err
	}
	req := g.req
	if req.Home, err = os.MkdirTemp(t.Site.Temp(), "preview-"); err != nil {
		return api.Preview{}, err
	}
	defer os.RemoveAll(req.Home)
	req.Archive, req.Preview, req.Spec.Hooks = filepath.Join(req.Home, "code.tar"), true, nil
	if err := durable.Write(req.Archive, func(w io.Writer) error { return t.Target.Revision.WriteInputs(t.Target.Stack, w) }); err != nil {
		return api.Preview{}, err
	}
	p := &Proposal{goal: g, result: t.launch(ctx, req, runner.OpPlan)}
	if p.result.Plan == nil {
		return api.Preview{}, p.result.Failure
	}
	t.learnProtections(p)
	f := gate.Facts{
		Spec: recipe.Spec, Plan: p.result.Plan, Memory: t.Ledger.Memory, Now: time.Now(),
		Location: p.result.Setup.Location, State: t.Ledger.Memory.Seen, InputsChanged: true,
		Fresh: t.Tracking.Fresh,
	}
	f.Plan.ID = previewID
	if p.result.State != nil {
		f.State = p.result.State.State
	}
	if req.Secrets = p.request().Secrets; p.result.Failure == nil && !f.Plan.Empty() {
		if f.Refusal, err = t.Site.Refusal(ctx, t.Config.Policies, req); err != nil {
			return api.Preview{}, err
		}
	}
	verdict := gate.Judge(f)
	if p.result.Failure != nil && !p.explainsFailure(verdict) {
		return api.Preview{}, p.result.Failure
	}
	return previewOf(*f.Plan, verdict), nil
}
