package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [STACK...]",
		Short: "Show where stacks stand, and what frees those that are held",
		Long:  "Show where stacks stand, and what frees those that are held. One stack's exact ID shows it in full.",
	}
	return a.client(cmd, anyStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		status, err := svc.Status(ctx, args)
		if err != nil {
			return err
		}
		if !outlivesUs(svc) {
			a.err.printf("%s\n", a.err.paint(yellow, "No daemon runs, so nothing is being watched. This is what was last known."))
		}
		if a.json {
			return a.printJSON(status)
		}
		if err := checkNames(ctx, svc, args, stackIDs(status.Stacks)); err != nil {
			a.out.health(status)
			return err
		}
		if len(args) == 1 && len(status.Stacks) == 1 && string(status.Stacks[0].ID) == args[0] {
			a.out.details(status.Stacks[0])
			a.out.health(status)
		} else {
			a.out.overview(status)
		}
		return nil
	})
}
