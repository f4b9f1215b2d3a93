package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newUpgradeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade STACK...",
		Short: "Choose providers anew where no lock file is committed",
		Long:  "Choose providers anew where no lock file is committed, and reconcile. Exit codes are those of sync.",
	}
	return a.client(cmd, someStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		stop := a.showProgress(ctx, svc, args...)
		stacks, err := svc.Upgrade(ctx, args)
		stop()
		if err != nil {
			return err
		}
		if err := a.printStacks(stacks); err != nil {
			return err
		}
		return settled(stacks)
	})
}
