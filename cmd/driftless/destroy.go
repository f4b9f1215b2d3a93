package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newDestroyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "destroy STACK",
		Short: "Plan a destroy, for approval",
		Long: "Plan the destruction of all that a stack manages. Nothing is destroyed until the plan is\n" +
			"approved; the stack is then paused.\n\nExit codes: 0 the plan waits; 1 it is blocked, or failed.",
	}
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		id := stack.ID(args[0])
		stop := a.showProgress(ctx, svc, id.Pattern())
		st, err := svc.Destroy(ctx, id)
		stop()
		if err != nil {
			return err
		}
		if st.Plan != nil && !a.json {
			plan, err := svc.Plan(ctx, id)
			if err != nil {
				return err
			}
			a.out.plan(plan)
			a.out.printf("\n")
		}
		return failIf(a.printStack(st), st.Status == stack.Blocked || st.Status == stack.Failed)
	})
}
