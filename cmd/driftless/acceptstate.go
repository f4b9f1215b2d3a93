package main

import (
	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

func newAcceptStateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accept-state STACK",
		Short: "Take the backend's state as the truth",
		Long:  "Take the backend's state as the truth, even if it is empty, older or of another lineage.\nThe next plan waits for approval.",
	}
	return a.client(cmd, oneStack(), a.onStack(api.Service.AcceptState))
}
