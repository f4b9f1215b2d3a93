package main

import (
	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newResumeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "resume STACK...", Short: "Reconcile paused stacks again"}
	return a.client(cmd, someStacks(), a.onStacks(api.Service.Resume))
}
