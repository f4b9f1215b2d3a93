package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
)

func newSyncCommand(a *app) *cobra.Command {
	var noWait bool
	cmd := &cobra.Command{
		Use:   "sync [STACK...]",
		Short: "Fetch, reconcile now and wait",
		Long: "Fetch, reconcile now (every stack by default, drift included) and wait.\n\n" +
			"Exit codes: 0 all in sync; 1 a stack or a fetch failed, or there is no source; 2 something waits.",
	}
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "return once the work is queued")
	return a.client(cmd, anyStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		noWait = noWait && outlivesUs(svc)
		stop := a.showProgress(ctx, svc, args...)
		status, err := svc.Sync(ctx, api.SyncRequest{Stacks: args, NoWait: noWait})
		stop()
		if err != nil {
			return err
		}
		switch {
		case a.json:
			err = a.printJSON(status)
		case noWait: // The statuses are those from before.
			a.out.printf("Asked for a sync of %s; `driftless status` shows how that goes.\n", phrase.Count(len(status.Stacks), "stack"))
			a.out.health(status)
		default:
			a.out.overview(status)
		}
		switch {
		case err != nil:
			return err
		case fetchFailed(status, len(args) == 0), len(status.Sources)+len(status.Stacks) == 0:
			return exitError(exitFailure)
		case noWait:
			return nil
		default:
			return settled(status.Stacks)
		}
	})
}

// fetchFailed reports whether a source that the sync was about could not be read. Its stacks may
// be in sync, but only with an old commit.
func fetchFailed(status api.Status, everything bool) bool {
	return slices.ContainsFunc(status.Sources, func(source api.Source) bool {
		holds := func(st api.Stack) bool { return st.ID.Source() == source.Name }
		return source.Error != "" && (everything || len(status.Stacks) == 0 || slices.ContainsFunc(status.Stacks, holds))
	})
}
