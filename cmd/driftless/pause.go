package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newPauseCommand(a *app) *cobra.Command {
	var req api.PauseRequest
	cmd := &cobra.Command{Use: "pause STACK...", Short: "Stop reconciling stacks; '**' means all"}
	var span string
	cmd.Flags().StringVar(&span, "for", "", "resume after this `duration`, such as 90m or 48h (default: when told)")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why, for whoever reads the status")
	return a.client(cmd, someStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		if cmd.Flags().Changed("for") {
			if req.For, _ = time.ParseDuration(span); req.For <= 0 { // What cannot be read is zero.
				return api.Errorf(api.CodeInvalid, "--for must be longer than zero, in hours, minutes or seconds, such as 48h")
			}
		}
		req.Stacks = args
		stacks, err := svc.Pause(ctx, req)
		if err != nil {
			return err
		}
		return a.printStacks(stacks)
	})
}
