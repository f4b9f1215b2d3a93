package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newPauseCommand(a *app) *cobra.Command {
	var req api.PauseRequest
	cmd := &cobra.Command{Use: "pause STACK...", Short: "Stop reconciling stacks; '**' means all"}
	cmd.Flags().DurationVar(&req.For, "for", 0, "resume after this long, such as 90m (default: when told)")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why, for whoever reads the status")
	pause := func(svc api.Service, ctx context.Context, patterns []string) ([]api.Stack, error) { //nolint:revive // The shape of a method expression.
		if cmd.Flags().Changed("for") && req.For <= 0 {
			return nil, api.Errorf(api.CodeInvalid, "--for must be longer than zero")
		}
		req.Stacks = patterns
		return svc.Pause(ctx, req)
	}
	return a.client(cmd, someStacks(), a.onStacks(pause, "No stack was paused."))
}
