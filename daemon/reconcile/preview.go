package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner"
	"driftless/planner/gate"
	"driftless/planner/runner"
	"driftless/sources/manifest"
)

// Surroundings is what the other stacks mean for a preview.
type Surroundings struct {
	// Unsettled are the dependencies whose outputs may be others after the merge.
	Unsettled []stack.Dependency
	// Owners has the stack that keeps its state at each location, and will still after the merge.
	Owners map[stack.Location]stack.ID
}

// Preview plans the target, which is of another ref, against the stack's state, and says what the
// gates would. It needs no turn of its own: it works in a home that it removes, and its copy of
// the record is never saved.
func (t *Turn) Preview(ctx context.Context, around Surroundings) api.Preview {
	preview, err := t.preview(ctx, around)
	if h, isHalt := errors.AsType[*halt](err); isHalt {
		preview.Verdict = h.Condition
	} else if err != nil {
		preview.Verdict = stack.Condition{Status: stack.Failed, Reason: reasonOf(err), Message: err.Error()}
	}
	preview.Notes = t.previewNotes(around)
	preview.Plan.Stack, preview.Plan.Commit, preview.Plan.Time = t.ID, t.Target.Revision.Commit, time.Now().UTC()
	preview.Verdict.Message = t.Secrets.Text(preview.Verdict.Message)
	return preview
}

// previewNotes says why the plan after the merge may differ from the preview's.
func (t *Turn) previewNotes(around Surroundings) []string {
	notes := []string{}
	found := t.Target.Stack
	if contested := t.Target.Revision.Contested(found); len(contested) > 0 {
		notes = append(notes, "the branch is behind the tracked ref, and both changed the same files. This plan has only the branch's "+
			"version of them, so it may undo or delete what a merge would keep; update the branch for a true plan. The files: "+strings.Join(contested, ", "))
	} else if t.Target.Revision.Behind() {
		notes = append(notes, "the branch is behind the tracked ref, so this is the plan of the two merged")
	}
	for _, dependency := range around.Unsettled {
		notes = append(notes, fmt.Sprintf("%s runs first, and its outputs may then differ from those that it has now", dependency.Stack))
	}
	if slices.ContainsFunc(found.Spec.Hooks, func(h stack.Hook) bool { return h.Point == stack.BeforeInit || h.Point == stack.BeforePlan }) {
		notes = append(notes, "a preview runs no hook, so it lacks what the before_init and before_plan hooks provide")
	}
	return notes
}

// awaitedOutput halts a preview that needs an output which a dependency may have after the merge.
func (t *Turn) awaitedOutput(recipe planner.Recipe, around Surroundings) error {
	_, _, err := resolve(t.Config, recipe)
	missing, isMissing := errors.AsType[*manifest.MissingOutputError](err)
	for _, dependency := range around.Unsettled {
		if isMissing && dependency.Name == missing.Dependency {
			return halted(stack.Waiting, stack.ReasonDependency, "it needs the output %q of %s, which has to be applied first", missing.Output, dependency.Stack)
		}
	}
	return nil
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
	preview := previewOf(plan, gate.Judge(gate.Facts{
		Spec: t.Tracking.Spec, Intent: gate.Remove, Plan: &plan, Memory: memory, Now: time.Now(), Location: memory.Location, State: memory.Seen,
	}))
	preview.Notes = append(t.previewNotes(Surroundings{}), fmt.Sprintf("the merge removes the stack, whose on_delete is %q", t.Tracking.Spec.OnDelete))
	return preview
}

// previewID is one that no saved plan has, so nothing of a preview can be approved.
const previewID stack.PlanID = "preview"

func previewOf(plan stack.Plan, verdict gate.Verdict) api.Preview {
	if verdict.Step != gate.Stop {
		verdict.Status = stack.InSync
	}
	return api.Preview{Plan: plan, Verdict: verdict.WithoutApproval()}
}

func (t *Turn) preview(ctx context.Context, around Surroundings) (api.Preview, error) {
	recipe, err := t.Target.recipe(t.Config)
	if err != nil {
		return api.Preview{}, failed(stack.ReasonManifest, "%v", err)
	}
	if err := t.awaitedOutput(recipe, around); err != nil {
		return api.Preview{}, err
	}
	g, err := t.withEngine(ctx, recipe)
	if err != nil {
		return api.Preview{}, err
	}
	req := &g.req
	if req.Home, err = os.MkdirTemp(t.Site.Temp(), "preview-"); err != nil {
		return api.Preview{}, err
	}
	defer os.RemoveAll(req.Home)
	req.Archive, req.Preview, req.Spec.Hooks = filepath.Join(req.Home, "code.tar"), true, nil
	if err := durable.Write(req.Archive, func(w io.Writer) error { return t.Target.Revision.WriteInputs(t.Target.Stack, w) }); err != nil {
		return api.Preview{}, err
	}
	p := &Proposal{goal: g, result: t.launch(ctx, *req, runner.OpPlan)}
	switch {
	case p.result.Plan != nil:
		return t.judgePreview(ctx, p, around)
	case p.result.Failure.Reason == stack.ReasonNew:
		return api.Preview{}, halted(stack.Pending, "", "%s", p.result.Failure.Message)
	}
	return api.Preview{}, p.result.Failure
}

func (t *Turn) judgePreview(ctx context.Context, p *Proposal, around Surroundings) (_ api.Preview, err error) {
	t.learnProtections(p)
	f := gate.Facts{
		Spec: p.recipe.Spec, Plan: p.result.Plan, Memory: t.Ledger.Memory, Now: time.Now(),
		Location: p.result.Setup.Location, State: t.Ledger.Memory.Seen, InputsChanged: true,
		Fresh: t.Tracking.Fresh,
	}
	f.Plan.ID = previewID
	if p.result.State != nil {
		f.State = p.result.State.State
	}
	if f.Location != f.Memory.Location {
		f.SharedWith = around.Owners[f.Location]
	}
	if p.result.Failure == nil && !f.Plan.Empty() {
		if f.Refusal, err = t.Site.Refusal(ctx, t.Config.Policies, p.request()); err != nil {
			return api.Preview{}, err
		}
	}
	verdict := gate.Judge(f)
	if p.result.Failure != nil && !p.explainsFailure(verdict) {
		return api.Preview{}, p.result.Failure
	}
	return previewOf(*f.Plan, verdict), nil
}
