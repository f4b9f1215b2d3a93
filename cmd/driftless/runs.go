package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

func newRunsCommand(a *app) *cobra.Command {
	var limit int
	cmd := &cobra.Command{Use: "runs [STACK...]", Short: "List runs, newest first"}
	cmd.Flags().IntVarP(&limit, "limit", "n", 50, "the most runs to list")
	return a.client(cmd, anyStacks(), func(ctx context.Context, svc api.Service, args []string) error {
		if limit < 1 {
			return api.Errorf(api.CodeInvalid, "--limit must be 1 or more")
		}
		runs, err := svc.Runs(ctx, api.RunsQuery{Stacks: args, Limit: limit})
		if err == nil && !a.json {
			err = checkNames(ctx, svc, args, idsOf(runs, func(run stack.Run) stack.ID { return run.Stack }))
		}
		switch {
		case err != nil:
			return err
		case a.json:
			return a.printJSON(map[string][]stack.Run{"runs": runs})
		case len(runs) == 0:
			a.err.printf("No runs yet.\n")
		default:
			a.out.runs(runs)
		}
		return nil
	})
}

func (s *screen) runs(runs []stack.Run) {
	tints := map[stack.Result]colour{
		stack.ResultRunning: cyan, stack.ResultApplied: green, stack.ResultDestroyed: magenta,
		stack.ResultHeld: yellow, stack.ResultBlocked: red, stack.ResultFailed: red, stack.ResultCancelled: red,
	}
	now := time.Now()
	rows := [][]cell{heading("RUN", "STACK", "STARTED", "TOOK", "TRIGGER", "ACTOR", "COMMIT", "RESULT", "PLAN")}
	for _, run := range runs {
		rows = append(rows, []cell{
			text(run.ID), text(run.Stack), text(phrase.Ago(run.Started, now)), text(phrase.Took(run)),
			text(run.Trigger), text(run.Actor), text(phrase.Commit(run.Commit)),
			labelled(run.Result, run.Reason).in(tints[run.Result]), planCell(run.Plan),
		})
	}
	s.table(rows)
}
