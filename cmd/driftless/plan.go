package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newPlanCommand(a *app) *cobra.Command {
	var ref string
	cmd := &cobra.Command{
		Use:   "plan STACK",
		Short: "Show the waiting plan, or else the last one with changes",
	}
	cmd.Flags().StringVar(&ref, "ref", "", "preview the merge of another branch, tag or commit; that plan can never be approved")
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		id := stack.ID(args[0])
		if ref != "" {
			return a.preview(ctx, svc, id, ref)
		}
		plan, err := svc.Plan(ctx, id)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(plan)
		}
		st, err := api.FindStack(ctx, svc, id)
		if err != nil {
			return err
		}
		a.out.waitingPlan(plan, st.Condition)
		if st.Plan == nil || st.Plan.ID != plan.ID {
			a.out.printf("This plan is history: it does not wait.\n")
		}
		a.out.printf("\n")
		a.out.standing(st)
		return nil
	})
}

func (a *app) preview(ctx context.Context, svc api.Service, id stack.ID, ref string) error {
	a.err.printf("%s\n", a.err.paint(dim, "Planning "+clean(id)+" at "+clean(ref)+"…"))
	preview, err := svc.Preview(ctx, id, ref)
	if err != nil {
		return err
	}
	failed := preview.Verdict.Status == stack.Failed
	switch {
	case a.json:
		err = a.printJSON(preview)
	case failed:
		a.out.trouble("No plan could be made at "+ref, preview.Verdict.Message)
	case api.Deferred(preview.Verdict):
		a.out.printf("%s can be planned only after a merge of %s\n", clean(id), clean(ref))
		a.out.indented(preview.Verdict.Message)
	default:
		a.out.waitingPlan(preview.Plan, preview.Verdict)
		verdict := conditionCell(preview.Verdict)
		a.out.printf("\nThis is a preview of %s. After a merge: %s\n", clean(ref), a.out.paint(verdict.colour, verdict.text))
		a.out.indented(preview.Verdict.Message)
	}
	if !a.json {
		for _, note := range preview.Notes {
			a.out.indented("note: " + note)
		}
	}
	return failIf(err, failed)
}
