package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
	"driftless/planner/gate"
)

func newApproveCommand(a *app) *cobra.Command {
	var req api.ApproveRequest
	cmd := &cobra.Command{
		Use:   "approve STACK",
		Short: "Apply the waiting plan, and wait for it",
		Long: "Apply the waiting plan, and wait for it. Without --plan, it shows the plan and asks.\n\n" +
			"Exit codes: 0 applied; 1 refused, or the apply failed; 2 the stack waits again.",
	}
	cmd.Flags().StringVar((*string)(&req.Plan), "plan", "", "`ID` of the plan that you reviewed; any other is refused")
	cmd.Flags().BoolVar(&req.AsNew, "as-new", false, "start from an empty state, not that of the stack it seems to have moved from")
	cmd.Flags().BoolVar(&req.NoWait, "no-wait", false, "return once the apply is queued")
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) (err error) {
		req.Stack, req.NoWait = stack.ID(args[0]), req.NoWait && outlivesUs(svc)
		if req.Plan == "" {
			if req.Plan, err = a.review(ctx, svc, req.Stack); err != nil {
				return err
			}
		}
		stop := a.showProgress(ctx, svc, req.Stack.Pattern())
		st, err := svc.Approve(ctx, req)
		stop()
		if err != nil {
			return err
		}
		if st.Removed && st.Status == stack.InSync && !a.json {
			a.out.printf("Destroyed %s, and dropped it. Its snapshots are kept.\n", clean(st.ID))
			return nil
		}
		// An approved destroy leaves its stack paused, and that is a success.
		if err := a.printStack(st); err != nil || req.NoWait || st.Status == stack.Paused {
			return err
		}
		return settled([]api.Stack{st})
	})
}

// review shows the waiting plan, and returns its ID if the person passes it.
func (a *app) review(ctx context.Context, svc api.Service, id stack.ID) (stack.PlanID, error) {
	st, err := api.FindStack(ctx, svc, id)
	if err != nil {
		return "", err
	}
	if st.Plan == nil {
		return "", fmt.Errorf("%s has no plan that waits: it is %s", id, conditionCell(st.Condition).text)
	}
	if !gate.Approvable(st.Condition) {
		return "", fmt.Errorf("no approval applies the plan of %s, which is %s\n%s", id, conditionCell(st.Condition).text, st.Message)
	}
	if !a.interactive() {
		return "", fmt.Errorf("there is no terminal to ask at: read `driftless plan %[1]s`, then run `driftless approve %[1]s --plan %[2]s`",
			id.ShellWord(), st.Plan.ID)
	}
	plan, err := svc.Plan(ctx, id)
	if err != nil {
		return "", err
	}
	// On stderr, with the question: nobody passes a plan that went down a pipe.
	a.err.waitingPlan(plan, st.Condition)
	a.err.printf("\n")
	a.err.standing(st)
	return plan.ID, a.confirm(ctx, fmt.Sprintf("Apply plan %s to %s?", plan.ID, id))
}
