package main

import (
	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newCancelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "cancel STACK...", Short: "Interrupt a run, letting the engine save its state"}
	return a.client(cmd, someStacks(), a.onStacks(api.Service.Cancel))
}
