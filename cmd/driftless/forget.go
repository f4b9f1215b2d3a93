package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newForgetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "forget STACK", Short: "Drop a removed stack, keeping its resources, state and snapshots"}
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		id := stack.ID(args[0])
		if err := svc.Forget(ctx, id); err != nil {
			return err
		}
		if a.json {
			return a.printJSON(map[string]stack.ID{"forgotten": id})
		}
		a.out.printf("Forgot %s. Its resources, state and snapshots are kept.\n", clean(id))
		return nil
	})
}
