package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
)

// restoration is one use of the restore command.
type restoration struct {
	*app
	req      api.RestoreRequest
	at, path string
	yes      bool
	// state is the content of the file at path. It is kept, so that what is written is what was shown.
	state []byte
}

func newRestoreCommand(a *app) *cobra.Command {
	r := &restoration{app: a}
	cmd := &cobra.Command{
		Use:   "restore {STACK | --all}",
		Short: "Write a snapshot back to its backend",
		Long: "Write a snapshot, by default the newest, back to its backend. It shows how the state will change\n" +
			"and asks. What it replaces is snapshotted, and the next plan with changes waits for approval.",
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&r.req.Snapshot), "snapshot", "", "the snapshot's `ID`")
	flags.StringVar(&r.at, "at", "", "the newest snapshot at this `time`: RFC 3339, \"2006-01-02 15:04\" in local time, or an age such as 2h")
	flags.StringVar(&r.path, "file", "", "a state `file` from elsewhere")
	flags.BoolVar(&r.req.All, "all", false, "every stack whose state is lost or behind its newest snapshot; with --at, every stack")
	flags.BoolVar(&r.req.DryRun, "dry-run", false, "only show what would change")
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask")
	cmd.PreRunE = r.prepare
	return a.client(cmd, arity{0, 1, 1}, r.run)
}

func (r *restoration) prepare(_ *cobra.Command, args []string) (err error) {
	r.req.Stack = stack.ID(argument(args, 0))
	choices := slices.DeleteFunc([]string{string(r.req.Snapshot), r.at, r.path}, func(value string) bool { return value == "" })
	switch {
	case r.req.All == (len(args) == 1):
		return errors.New("name one stack to restore, or give --all")
	case len(choices) > 1:
		return errors.New("give only one of --snapshot, --at and --file")
	case r.req.All && len(choices) == 1 && r.at == "":
		return errors.New("--snapshot and --file are for one stack; --all takes only --at")
	}
	if r.at != "" {
		r.req.At, err = parseMoment(r.at, time.Now())
	}
	if r.path != "" {
		r.state, err = readState(r.path)
	}
	return err
}

func parseMoment(value string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(value); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, value, now.Location()); err == nil && !at.IsZero() {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--at %q is no time: write 2006-01-02T15:04:05Z, \"2006-01-02 15:04\", or an age such as 2h", value)
}

func readState(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is over the limit of %d MiB", path, api.MaxStateFile>>20)
	if info, err := file.Stat(); err == nil && info.Size() > api.MaxStateFile {
		return nil, tooLarge
	}
	state, err := io.ReadAll(io.LimitReader(file, api.MaxStateFile+1)) // A pipe has no size.
	if len(state) > api.MaxStateFile {
		return nil, tooLarge
	}
	return state, err
}

func (r *restoration) run(ctx context.Context, svc api.Service, _ []string) error {
	trial := r.req
	trial.DryRun = true
	results, err := r.call(ctx, svc, trial)
	if err != nil {
		return err
	}
	r.show(results)
	possible := slices.DeleteFunc(slices.Clone(results), restoreFailed)
	if !r.req.DryRun && len(possible) > 0 {
		if results, err = r.write(ctx, svc, possible); err != nil {
			return err
		}
	}
	if r.json {
		err = r.printJSON(map[string][]api.Restored{"restored": results})
	}
	return failIf(err, slices.ContainsFunc(results, restoreFailed))
}

func restoreFailed(result api.Restored) bool { return result.Error != "" }

func (r *restoration) call(ctx context.Context, svc api.Service, req api.RestoreRequest) ([]api.Restored, error) {
	if r.path == "" {
		return svc.Restore(ctx, req, nil)
	}
	return svc.Restore(ctx, req, bytes.NewReader(r.state))
}

func (r *restoration) show(results []api.Restored) {
	out := r.talk()
	if len(results) == 0 {
		out.printf("Nothing to restore.\n")
	}
	for _, result := range results {
		if restoreFailed(result) {
			out.trouble(string(result.Stack)+" cannot be restored", result.Error)
			continue
		}
		origin := "snapshot " + string(result.Snapshot)
		if r.path != "" {
			origin = r.path
		}
		out.printf("%s from %s: %s in the state\n", out.paint(bold, clean(result.Stack)), clean(origin), phrase.Count(len(result.Changes), "difference"))
		out.changes(result.Changes, phrase.Happened)
		if result.OtherLineage {
			out.printf("It is of another lineage than the state that it replaces: make sure that it is this stack's.\n")
		}
	}
}

func (r *restoration) write(ctx context.Context, svc api.Service, shown []api.Restored) ([]api.Restored, error) {
	if !r.yes {
		if err := r.confirm(ctx, "Replace the state of "+phrase.Count(len(shown), "stack")+"?"); err != nil {
			return nil, err
		}
	}
	req := r.req
	if !req.All { // A snapshot taken while the person was reading is not the one that they passed.
		req.Snapshot, req.At = shown[0].Snapshot, time.Time{}
	}
	results, err := r.call(ctx, svc, req)
	for _, result := range results {
		if restoreFailed(result) {
			r.talk().trouble(string(result.Stack)+" was not restored", result.Error)
		} else if result.Written {
			r.talk().printf("Restored %s.\n", clean(result.Stack))
		}
	}
	return results, err
}
