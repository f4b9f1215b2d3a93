package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

func newOutputsCommand(a *app) *cobra.Command {
	var showSensitive bool
	cmd := &cobra.Command{Use: "outputs STACK", Short: "Show a stack's outputs"}
	cmd.Flags().BoolVar(&showSensitive, "show-sensitive", false, "show sensitive values too; in JSON they are otherwise null")
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		outputs, err := svc.Outputs(ctx, stack.ID(args[0]), showSensitive)
		if err != nil {
			return err
		}
		if a.json {
			values := map[string]json.RawMessage{}
			for name, output := range outputs {
				values[name] = output.JSON
			}
			return a.printJSON(values)
		}
		if len(outputs) == 0 {
			a.err.printf("No outputs.\n")
		}
		var rows [][]cell
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			rows = append(rows, []cell{text(name).in(bold), text("= " + phrase.Value(outputs[name], showSensitive))})
		}
		a.out.table(rows)
		return nil
	})
}
