package main

import (
	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newRejectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "reject STACK", Short: "Decline the waiting plan"}
	return a.client(cmd, oneStack(), a.onStack(api.Service.Reject))
}
