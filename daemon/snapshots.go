package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"driftless/backups"
	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/internal/stack"
	"driftless/internal/state"
)

// snapshotsAtOnce bounds the states that are read at a time: a remote one takes an engine.
const snapshotsAtOnce = 2

// TakeSnapshots implements api.Service.
func (d *Daemon) TakeSnapshots(ctx context.Context, patterns []string) ([]api.SnapshotOutcome, error) {
	d.mu.Lock()
	entries, err := d.selected(patterns)
	d.mu.Unlock()
	return d.snapshotAll(ctx, entries, stack.CauseManual), err
}

func (d *Daemon) snapshotAll(ctx context.Context, entries []*entry, cause stack.SnapshotCause) []api.SnapshotOutcome {
	outcomes := make([]api.SnapshotOutcome, len(entries))
	var group errgroup.Group
	var waiting sync.WaitGroup
	group.SetLimit(snapshotsAtOnce)
	for i, e := range entries {
		outcome := &outcomes[i]
		outcome.Stack = e.ID
		take := func() {
			outcome.Error = d.masked(d.withTurn(ctx, e.ID, "", func(ctx context.Context, t *reconcile.Turn) error {
				snap, stored, err := t.Snapshot(ctx, cause)
				if outcome.Stored = stored; snap.ID != "" {
					outcome.Snapshot = &snap
				}
				return err
			}))
		}
		group.Go(func() error {
			d.mu.Lock()
			busy := e.turn != nil
			d.mu.Unlock()
			if busy { // A long run must not hold up the other stacks' snapshots.
				waiting.Go(take)
			} else {
				take()
			}
			return nil
		})
	}
	_ = group.Wait() // Each outcome has its own error.
	waiting.Wait()
	return outcomes
}

// Snapshots implements api.Service.
func (d *Daemon) Snapshots(ctx context.Context, patterns []string) ([]api.Snapshot, error) {
	listed, err := d.backups.List(ctx, patterns)
	if err != nil && len(listed) == 0 { // With local ones to show, the bucket's fault is for status to tell.
		return nil, d.backupsError(err)
	}
	all := make([]api.Snapshot, len(listed))
	for i, snap := range listed {
		all[i] = api.Snapshot{Snapshot: snap.Snapshot, Local: snap.Local, Remote: snap.Remote}
	}
	return all, nil
}

func (d *Daemon) backupsError(err error) error {
	if errors.Is(err, backups.ErrNotFound) {
		return api.Errorf(api.CodeNotFound, "%s", d.masked(err))
	}
	return api.Errorf(api.CodeConflict, "%s", d.masked(err))
}

// history lists one stack's snapshots, newest first.
func (d *Daemon) history(ctx context.Context, id stack.ID) ([]api.Snapshot, error) {
	all, err := d.Snapshots(ctx, []string{string(id)})
	all = slices.DeleteFunc(all, func(snap api.Snapshot) bool { return snap.Stack != id })
	if err == nil && len(all) == 0 {
		err = api.Errorf(api.CodeNotFound, "%s has no snapshots", id)
	}
	return all, err
}

// position finds a snapshot in a history. An empty ID means the newest.
func position(history []api.Snapshot, id stack.SnapshotID) (int, error) {
	at := slices.IndexFunc(history, func(snap api.Snapshot) bool { return id == "" || snap.ID == id })
	if at < 0 {
		return 0, api.Errorf(api.CodeNotFound, "%s has no snapshot %s; `driftless snapshots list` shows those it has", history[0].Stack, id)
	}
	return at, nil
}

// inTemp calls use with a private folder that lasts as long as the call.
func (d *Daemon) inTemp(use func(dir string) error) error {
	dir, err := os.MkdirTemp(d.layout.Temp(), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(dir)
}

// extract writes a snapshot's state into dir, and fills in what its listing lacked.
func (d *Daemon) extract(ctx context.Context, snap *api.Snapshot, dir string) (file string, err error) {
	file = filepath.Join(dir, string(snap.ID))
	if snap.Snapshot, err = d.backups.Extract(ctx, snap.Stack, snap.ID, file); err != nil {
		return "", d.backupsError(err)
	}
	return file, nil
}

// ShowSnapshot implements api.Service.
func (d *Daemon) ShowSnapshot(ctx context.Context, id stack.ID, snapshot stack.SnapshotID) (detail api.SnapshotDetail, err error) {
	history, err := d.history(ctx, id)
	if err != nil {
		return detail, err
	}
	at, err := position(history, snapshot)
	if err != nil {
		return detail, err
	}
	detail.Snapshot = history[at]
	err = d.inTemp(func(dir string) error {
		file, err := d.extract(ctx, &detail.Snapshot, dir)
		if err != nil {
			return err
		}
		summary, err := state.ReadFile(file)
		detail.Addresses = summary.Addresses
		return err
	})
	return detail, err
}

// DiffSnapshots implements api.Service.
func (d *Daemon) DiffSnapshots(ctx context.Context, id stack.ID, from, to stack.SnapshotID) (changes []stack.Change, err error) {
	history, err := d.history(ctx, id)
	if err != nil {
		return nil, err
	}
	newer, err := position(history, to)
	older := newer + 1
	if err == nil && from != "" {
		older, err = position(history, from)
	}
	if err != nil {
		return nil, err
	}
	err = d.inTemp(func(dir string) (err error) {
		// Before the first snapshot there was nothing, which a missing file stands for.
		files := [2]string{filepath.Join(dir, "nothing")}
		for i, at := range []int{older, newer} {
			if at < len(history) {
				if files[i], err = d.extract(ctx, &history[at], dir); err != nil {
					return err
				}
			}
		}
		changes, err = state.Diff(files[0], files[1])
		return err
	})
	return d.maskChanges(changes), err
}

// maskChanges hides the configuration's secrets where the state does not mark them.
func (d *Daemon) maskChanges(changes []stack.Change) []stack.Change {
	mask := d.tools.Load().Secrets.Text
	for _, change := range changes {
		for i, a := range change.Attributes {
			before, after := mask(a.Before), mask(a.After)
			// What a secret replaced, or was replaced by, is one too.
			switch {
			case after != a.After && before != "":
				before = after
			case before != a.Before && after != "":
				after = before
			}
			change.Attributes[i].Before, change.Attributes[i].After = before, after
		}
	}
	return changes
}

// VerifySnapshots implements api.Service.
func (d *Daemon) VerifySnapshots(ctx context.Context, patterns []string) (api.Verification, error) {
	found, err := d.backups.Verify(ctx, patterns)
	verification := api.Verification{Checked: found.Checked, Unchecked: found.Unchecked, Error: d.masked(err)}
	for _, damage := range found.Damaged {
		verification.Damaged = append(verification.Damaged, api.Damage(damage))
	}
	return verification, nil
}
