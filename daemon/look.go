package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// Status implements api.Service.
func (d *Daemon) Status(_ context.Context, patterns []string) (api.Status, error) {
	d.prime()
	health := d.backups.Health()
	d.mu.Lock()
	defer d.mu.Unlock()
	status := api.Status{Stacks: views(d.matching(patterns)), Backups: d.snapshots, ConfigError: d.masked(d.configFault)}
	status.Backups.Remote, status.Backups.Pending = health.Remote, health.Pending
	status.Backups.Error = d.tools.Load().Secrets.Text(cmp.Or(health.Error, d.snapshots.Error))
	for _, name := range slices.Sorted(maps.Keys(d.sources)) {
		if mayHold(name, patterns) {
			status.Sources = append(status.Sources, d.sourceView(d.sources[name]))
		}
	}
	return status, nil
}

// look calls read with a stack's entry, under the lock.
func look[T any](d *Daemon, id stack.ID, read func(*entry) T) (value T, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.entries[id]; e != nil {
		return read(e), nil
	}
	return value, notFound(id)
}

// Plan implements api.Service.
func (d *Daemon) Plan(_ context.Context, id stack.ID) (stack.Plan, error) {
	if _, err := look(d, id, (*entry).view); err != nil {
		return stack.Plan{}, err
	}
	d.saving.Lock() // A status that names a plan is shown a moment before the plan is written.
	defer d.saving.Unlock()
	plan, found, err := d.store.Plan(id)
	if err == nil && !found {
		err = api.Errorf(api.CodeNotFound, "%s has had no plan with changes", id)
	}
	return plan, err
}

// Outputs implements api.Service.
func (d *Daemon) Outputs(_ context.Context, id stack.ID, showSensitive bool) (stack.Values, error) {
	return look(d, id, func(e *entry) stack.Values {
		outputs := stack.Values{}
		for name, output := range e.Ledger.Outputs {
			if output.Sensitive && !showSensitive {
				output.JSON, output.Type = json.RawMessage("null"), nil
			}
			outputs[name] = output
		}
		return outputs
	})
}

// Runs implements api.Service.
func (d *Daemon) Runs(_ context.Context, q api.RunsQuery) ([]stack.Run, error) {
	const defaultLimit = 50
	limit := cmp.Or(max(q.Limit, 0), defaultLimit)
	// Runs under way are looked at first: one that ends in between is then found in the store.
	var running []stack.Run
	d.mu.Lock()
	for id, e := range d.entries {
		if e.turn != nil && e.turn.run.Trigger != "" && id.MatchesAny(q.Stacks) {
			running = append(running, e.turn.run)
		}
	}
	d.mu.Unlock()
	runs, err := d.store.Runs(q.Stacks, limit)
	for _, run := range running {
		if !slices.ContainsFunc(runs, func(stored stack.Run) bool { return stored.ID == run.ID }) {
			runs = append(runs, run)
		}
	}
	slices.SortStableFunc(runs, func(a, b stack.Run) int { return b.Started.Compare(a.Started) })
	return runs[:min(len(runs), limit)], err
}

// Logs implements api.Service.
func (d *Daemon) Logs(ctx context.Context, q api.LogsQuery, out io.Writer) error {
	runs, err := d.Runs(ctx, api.RunsQuery{Stacks: []string{string(q.Stack)}, Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	// Whoever pauses a stack that has failed still wants that run's log, and not the pause's empty one.
	saysMore := func(run stack.Run) bool {
		_, err := os.Stat(d.layout.Log(run.ID))
		return run.Result != stack.ResultDone || err == nil
	}
	at := slices.IndexFunc(runs, func(run stack.Run) bool {
		return run.Stack == q.Stack && (run.ID == q.Run || q.Run == "" && saysMore(run))
	})
	if _, err := look(d, q.Stack, (*entry).tracked); at < 0 && err != nil {
		return err
	} else if at < 0 {
		return api.Errorf(api.CodeNotFound, "%s has no such run; `driftless runs` lists them", q.Stack)
	}
	run := runs[at].ID
	for offset := int64(0); ; {
		live, _ := look(d, q.Stack, func(e *entry) bool { return e.turn != nil && e.turn.run.ID == run })
		copied, err := copyFrom(d.layout.Log(run), offset, out)
		if offset += copied; err != nil || !live || !q.Follow {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond): // A runner in another process writes the file.
		}
	}
}

func copyFrom(path string, offset int64, out io.Writer) (int64, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(out, io.NewSectionReader(file, offset, math.MaxInt64-offset))
}
