package main

import (
	"context"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newUnprotectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unprotect STACK ADDRESS...",
		Short: "Lift the protection that prevent_destroy gave",
		Long:  "Lift the protection that prevent_destroy gave. The next plan waits for approval.",
	}
	return a.client(cmd, arity{2, many, 1}, func(ctx context.Context, svc api.Service, args []string) error {
		var addresses []stack.Address
		for _, address := range args[1:] {
			addresses = append(addresses, stack.Address(address))
		}
		st, err := svc.Unprotect(ctx, stack.ID(args[0]), addresses)
		if err != nil {
			return err
		}
		return a.printStack(st)
	})
}
