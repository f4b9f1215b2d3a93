package web

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
	"driftless/planner/gate"
)

// seenHeader names the plan that an open page has offered for approval.
const seenHeader = "Driftless-Seen-Plan"

type stackPage struct {
	Stack api.Stack
	// Plan is nil if the stack never had one with changes.
	Plan *planView
	// Decidable says that Plan waits for a person. Superseded names the plan that the reader had
	// before them when it came: the button under their finger must not come to mean another.
	Decidable  bool
	Superseded stack.PlanID

	Runs []stack.Run
	// Log is the run whose log is shown.
	Log stack.RunID

	Outputs                     stack.Values
	HasSensitive, ShowSensitive bool

	CanSteer, CanReveal bool
	// Faults says which parts could not be read. The rest of the page stands without them.
	Faults []string
}

func stackID(r *http.Request) stack.ID { return stack.ID(r.PathValue("id")) }

func (s *site) stack(r *http.Request) (view, error) {
	ctx, id, query := r.Context(), stackID(r), r.URL.Query()
	st, err := api.FindStack(ctx, s.svc, id)
	if err != nil {
		return view{}, err
	}
	user := access.From(ctx)
	page := &stackPage{Stack: st, CanSteer: user.Can(config.Approver, id), CanReveal: user.Can(config.Admin, id)}
	page.ShowSensitive = page.CanReveal && query.Has("sensitive")

	page.Runs, err = s.svc.Runs(ctx, api.RunsQuery{Stacks: []string{id.Pattern()}, Limit: 25})
	page.note("The history", err)
	if len(page.Runs) > 0 {
		page.Log = cmp.Or(stack.RunID(query.Get("run")), page.Runs[0].ID)
	}
	page.loadPlan(ctx, s.svc, stack.PlanID(r.Header.Get(seenHeader)))

	page.Outputs, err = s.svc.Outputs(ctx, id, page.ShowSensitive)
	page.note("The outputs", err)
	for _, output := range page.Outputs {
		page.HasSensitive = page.HasSensitive || output.Sensitive
	}
	return view{Name: "stack", Title: string(id), Watch: id, Data: page}, nil
}

func (p *stackPage) note(part string, err error) {
	if err != nil && api.AsError(err).Code != api.CodeNotFound {
		p.Faults = append(p.Faults, part+" cannot be read: "+err.Error())
	}
}

func (p *stackPage) loadPlan(ctx context.Context, svc api.Viewer, seen stack.PlanID) {
	st := p.Stack
	plan, err := svc.Plan(ctx, st.ID)
	if p.note("The plan", err); err != nil {
		return
	}
	p.Plan = newPlanView(plan, st.Plan != nil && st.Plan.ID == plan.ID)
	approved := len(p.Runs) > 0 && p.Runs[0].Result == stack.ResultRunning && p.Runs[0].Trigger == stack.TriggerApprove
	p.Decidable = p.Plan.Current && !approved && st.Activity != stack.Applying && gate.Approvable(st.Condition)
	if p.Decidable && seen != "" && seen != plan.ID {
		p.Decidable, p.Superseded = false, seen
	}
}

// steer carries out the button that was pressed on a stack's page.
func (s *site) steer(r *http.Request) (err error) {
	ctx, id := r.Context(), stackID(r)
	only := []string{id.Pattern()}
	switch do := r.PostFormValue("do"); do {
	case "approve", "approve-as-new":
		req := api.ApproveRequest{Stack: id, Plan: stack.PlanID(r.PostFormValue("plan")), AsNew: do != "approve", NoWait: true}
		_, err = s.svc.Approve(ctx, req)
	case "reject":
		_, err = s.svc.Reject(ctx, api.RejectRequest{Stack: id, Plan: stack.PlanID(r.PostFormValue("plan"))})
	case "sync":
		_, err = s.svc.Sync(ctx, api.SyncRequest{Stacks: only, NoWait: true})
	case "cancel":
		_, err = s.svc.Cancel(ctx, only)
	case "resume":
		_, err = s.svc.Resume(ctx, only)
	case "pause":
		span, unreadable := time.ParseDuration(cmp.Or(r.PostFormValue("for"), "0"))
		if unreadable != nil || span < 0 {
			return api.Errorf(api.CodeInvalid, "a pause lasts for a time such as 4h")
		}
		_, err = s.svc.Pause(ctx, api.PauseRequest{Stacks: only, For: span, Reason: r.PostFormValue("reason")})
	default:
		err = api.Errorf(api.CodeInvalid, "there is no action %q", do)
	}
	return err
}
