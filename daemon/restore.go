package daemon

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/internal/durable"
	"driftless/internal/stack"
)

// Restore implements api.Service.
func (d *Daemon) Restore(ctx context.Context, req api.RestoreRequest, file io.Reader) ([]api.Restored, error) {
	if req.All {
		if req.Stack != "" || req.Snapshot != "" || file != nil {
			return nil, api.Errorf(api.CodeInvalid, "a restore of all stacks takes no stack, snapshot or file")
		}
		return d.restoreAll(ctx, req)
	}
	d.fetchAll(ctx, []string{string(req.Stack)})
	var history []api.Snapshot
	if file == nil {
		var err error
		if history, err = d.history(ctx, req.Stack); err != nil {
			return nil, err
		}
	}
	outcome, err := d.restoreOne(ctx, req, history, file)
	if err != nil {
		return nil, err
	}
	return []api.Restored{outcome}, nil
}

func (d *Daemon) restoreAll(ctx context.Context, req api.RestoreRequest) ([]api.Restored, error) {
	d.fetchAll(ctx, nil)
	// Half a listing would pass for a whole recovery, so a bucket that is down is an error here.
	listed, err := d.backups.List(ctx, nil)
	if err != nil {
		return nil, d.backupsError(err)
	}
	histories := map[stack.ID][]api.Snapshot{}
	for _, snap := range listed {
		histories[snap.Stack] = append(histories[snap.Stack], api.Snapshot{Snapshot: snap.Snapshot})
	}
	d.mu.Lock()
	entries := slices.DeleteFunc(d.matching(nil), func(e *entry) bool { return histories[e.ID] == nil })
	var group errgroup.Group
	group.SetLimit(d.queue.workers)
	unfetched := d.unfetched(histories)
	d.mu.Unlock()
	if len(entries)+len(unfetched) == 0 {
		return nil, api.Errorf(api.CodeNotFound, "no stack that git asks for has a snapshot; `driftless status` and `driftless snapshots list` show each side")
	}

	outcomes := make([]api.Restored, len(entries))
	for i, e := range entries {
		one := req
		one.Stack = e.ID
		group.Go(func() error {
			outcome, err := d.restoreOne(ctx, one, histories[e.ID], nil)
			if !errors.Is(err, reconcile.ErrIntact) {
				outcome.Stack, outcome.Error = e.ID, d.masked(err)
				outcomes[i] = outcome
			}
			return nil
		})
	}
	_ = group.Wait() // Each outcome has its own error.
	return append(slices.DeleteFunc(outcomes, func(o api.Restored) bool { return o.Stack == "" }), unfetched...), nil
}

// unfetched fails the stacks that have snapshots and a source that has never answered: git may well ask for them.
func (d *Daemon) unfetched(histories map[stack.ID][]api.Snapshot) (failed []api.Restored) {
	for _, id := range slices.Sorted(maps.Keys(histories)) {
		if src := d.sources[id.Source()]; src != nil && src.revision == nil && d.entries[id] == nil {
			failed = append(failed, api.Restored{Stack: id, Error: "its source has not been fetched: " + d.masked(src.fault)})
		}
	}
	return failed
}

func (d *Daemon) restoreOne(ctx context.Context, req api.RestoreRequest, history []api.Snapshot, file io.Reader) (outcome api.Restored, err error) {
	r := reconcile.Restoration{IfLost: req.All && req.At.IsZero(), DryRun: req.DryRun}
	err = d.inTemp(func(dir string) (err error) {
		if file != nil {
			r.File = filepath.Join(dir, "given")
			err = durable.Write(r.File, func(w io.Writer) error {
				_, err := io.Copy(w, file)
				return err
			})
		} else {
			var snap *api.Snapshot
			if snap, err = chooseSnapshot(history, req); err == nil {
				if r.File, err = d.extract(ctx, snap, dir); err != nil && len(history) > 1 {
					err = api.Errorf(api.CodeConflict, "%v; `driftless snapshots list %s` shows the others, and --snapshot picks one", err, req.Stack.ShellWord())
				}
				r.From = snap.Snapshot
			}
		}
		if err != nil {
			return err
		}
		return d.command(ctx, req.Stack, func(ctx context.Context, t *reconcile.Turn) (err error) {
			outcome, err = t.Restore(ctx, r)
			return err
		})
	})
	outcome.Changes = d.maskChanges(outcome.Changes)
	return outcome, err
}

// chooseSnapshot passes over, unless it is named, a state that looked lost.
func chooseSnapshot(history []api.Snapshot, req api.RestoreRequest) (*api.Snapshot, error) {
	if req.Snapshot != "" {
		at, err := position(history, req.Snapshot)
		return &history[at], err
	}
	for i, snap := range history {
		if snap.Cause != stack.CauseSuspect && (req.At.IsZero() || !snap.Time.After(req.At)) {
			return &history[i], nil
		}
	}
	return nil, api.Errorf(api.CodeNotFound, "%s has no snapshot from that time or before; `driftless snapshots list` shows those it has", req.Stack)
}
