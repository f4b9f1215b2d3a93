package main

import (
	"context"
	"strings"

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
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(status)
		case len(args) > 0 && len(status.Stacks) == 0:
			a.out.health(status)
			return api.Errorf(api.CodeNotFound, "no stack matches %q; `driftless status` lists them", strings.Join(args, " "))
		case len(args) == 1 && len(status.Stacks) == 1 && string(status.Stacks[0].ID) == args[0]:
			a.out.details(status.Stacks[0])
			a.out.health(status)
		default:
			a.out.overview(status)
		}
		return nil
	})
}
