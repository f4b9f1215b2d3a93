package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"driftless/daemon/api"
	"driftless/daemon/store"
	"driftless/internal/schedule"
	"driftless/internal/stack"
)

// snapshotOnSchedule makes a pass at each time of the schedule. One that was missed while no
// daemon ran is made at once.
func (d *Daemon) snapshotOnSchedule(ctx context.Context) {
	last, err := d.store.Last(store.SnapshotPass)
	since := last
	if last.IsZero() || last.After(time.Now()) { // A clock that was set back must not put off every pass.
		since = time.Now()
		err = errors.Join(err, d.store.Did(store.SnapshotPass, since))
	}
	if err != nil {
		d.log.Error("cannot tell when the last snapshots were taken", d.fault(err))
	}
	for {
		times, err := schedule.Parse(d.config().Backups.Schedule)
		if err != nil { // The configuration's parser has refused it.
			panic(err)
		}
		next := times.Next(since)
		d.mu.Lock()
		d.snapshots.LastPass, d.snapshots.NextPass = last.UTC(), next.UTC()
		reloaded := d.reloaded
		d.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		case <-time.After(time.Until(next)):
			d.snapshotPass(ctx)
			last = time.Now()
			since = last
		}
	}
}

func (d *Daemon) snapshotPass(ctx context.Context) {
	started := time.Now()
	d.mu.Lock()
	// A stack that is applying, or is in a person's hands, takes its own snapshots.
	entries := slices.DeleteFunc(d.matching(nil), func(e *entry) bool { return e.activity() == stack.Applying })
	d.mu.Unlock()
	outcomes := d.snapshotAll(ctx, entries, stack.CauseSchedule)
	d.mu.Lock()
	stopping := d.stopping
	d.mu.Unlock()
	if stopping || ctx.Err() != nil { // It counts as missed, and the next daemon makes it.
		return
	}
	failed := slices.DeleteFunc(outcomes, func(o api.SnapshotOutcome) bool { return o.Error == "" })
	var problem string
	if len(failed) > 0 {
		problem = fmt.Sprintf("the last pass could not snapshot %d of the stacks, first %s: %s", len(failed), failed[0].Stack, failed[0].Error)
		d.log.Warn(problem)
	}
	d.mu.Lock()
	d.snapshots.Error = problem
	d.mu.Unlock()
	d.log.Info("snapshot pass", zap.Int("stacks", len(entries)), zap.Duration("took", time.Since(started)))

	_, pruned := d.backups.Prune(ctx)
	stale := d.tools.Load().Secrets.Text(cmp.Or(problem, d.backups.Health().Error))
	if err := errors.Join(pruned, d.backups.SaveFreshness(), d.store.Did(store.SnapshotPass, started), d.outbox.Backups(stale)); err != nil && ctx.Err() == nil {
		d.log.Warn("the snapshot pass did not end cleanly", d.fault(err))
	}
}

// replicated is told of each attempt to give snapshots their second copy.
func (d *Daemon) replicated(err error) {
	if d.metrics.Replication(d.backups.Health().Pending, err); err != nil {
		d.log.Warn("some snapshots have no second copy yet", d.fault(err))
	}
}
