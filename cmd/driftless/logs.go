package main

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newLogsCommand(a *app) *cobra.Command {
	var (
		run    string
		follow bool
	)
	cmd := &cobra.Command{Use: "logs STACK", Short: "Show the log of a stack's newest run"}
	cmd.Flags().StringVar(&run, "run", "", "another run, by its `ID` in \"driftless runs\"")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the run ends")
	return a.client(cmd, oneStack(), func(ctx context.Context, svc api.Service, args []string) error {
		lines := &lineWriter{emit: a.printLogLine}
		err := svc.Logs(ctx, api.LogsQuery{Stack: stack.ID(args[0]), Run: stack.RunID(run), Follow: follow}, lines)
		if err == nil && len(lines.rest) > 0 {
			return lines.emit(string(lines.rest))
		}
		return err
	})
}

func (a *app) printLogLine(line string) error {
	line = strings.TrimSuffix(line, "\r")
	if a.json {
		return json.NewEncoder(a.out).Encode(map[string]string{"line": line})
	}
	_, err := a.out.Write([]byte(cleanLines(line) + "\n"))
	return err
}

// lineWriter passes on whole lines, so that no character is cleaned in halves.
type lineWriter struct {
	emit func(line string) error
	rest []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for unread := p; ; {
		line, after, whole := bytes.Cut(unread, []byte("\n"))
		w.rest = append(w.rest, line...)
		if !whole {
			return len(p), nil
		}
		if err := w.emit(string(w.rest)); err != nil {
			return 0, err
		}
		w.rest, unread = w.rest[:0], after
	}
}
