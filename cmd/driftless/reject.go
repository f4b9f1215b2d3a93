package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newRejectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "reject STACK", Short: "Decline the waiting plan"}
	plan := cmd.Flags().String("plan", "", "`ID` of the plan that you reviewed; any other is left waiting")
	return a.client(cmd, oneStack(), a.onStack(func(svc api.Service, ctx context.Context, id stack.ID) (api.Stack, error) {
		return svc.Reject(ctx, api.RejectRequest{Stack: id, Plan: stack.PlanID(*plan)})
	}))
}
