package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newPauseCommand(a *app) *cobra.Command {
	var req api.PauseRequest
	cmd := &cobra.Command{Use: "pause STACK...", Short: "Stop reconciling stacks; '**' means all"}
	cmd.Flags().DurationVar(&req.For, "for", 0, "resume after this long, such as 90m or 48h (default: when told)")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why, for whoever reads the status")
	return a.client(cmd, someStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		if cmd.Flags().Changed("for") && req.For <= 0 {
			return api.Errorf(api.CodeInvalid, "--for must be longer than zero")
		}
		req.Stacks = args
		stacks, err := svc.Pause(ctx, req)
		if err != nil {
			return err
		}
		return a.printStacks(stacks)
	})
}
