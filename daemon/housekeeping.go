package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"driftless/daemon/reconcile"
	"driftless/planner/providers"
	"driftless/planner/runner"
)

const (
	houseInterval = 15 * time.Second
	// sweepEvery is how many intervals lie between sweeps of the disk.
	sweepEvery = 40
)

// keepHouse retries writes that failed, and removes what is no longer used.
func (d *Daemon) keepHouse(ctx context.Context) {
	round := 0
	every(ctx, houseInterval, func() {
		_ = d.flush() // It is logged, and tried again.
		d.expirePlans(ctx)
		if round++; round%sweepEvery == 1 {
			if err := d.sweep(); err != nil {
				d.log.Warn("cannot remove unused files", d.fault(err))
			}
		}
	})
}

// expirePlans removes the saved plans that are too old to be applied: they hold secrets.
func (d *Daemon) expirePlans(ctx context.Context) {
	d.mu.Lock()
	var stale []*entry
	for _, e := range d.entries {
		if e.proposal != nil && e.proposal.Stale() && e.turn == nil {
			stale = append(stale, e)
		}
	}
	d.mu.Unlock()
	for _, e := range stale {
		if err := d.withTurn(ctx, e.ID, "", func(_ context.Context, t *reconcile.Turn) error { return t.ExpirePlan() }); err != nil && ctx.Err() == nil {
			d.log.Warn("cannot remove an old plan", d.fault(err))
		}
	}
}

// sweep removes old history, the caches of sources that have left the configuration, and unused providers.
func (d *Daemon) sweep() error {
	expired, err := d.store.ExpireRuns(time.Now())
	d.removeLogs(expired)

	d.reloading.Lock()
	inUse := map[string]bool{}
	for _, src := range d.config().Sources {
		inUse[d.sourceDir(src.Name)] = true
	}
	for _, cache := range children(filepath.Dir(d.sourceDir("any"))) {
		if !inUse[cache] {
			err = errors.Join(err, os.RemoveAll(cache))
		}
	}
	d.reloading.Unlock()

	var dataDirs []string
	for _, home := range append(children(d.layout.Homes()), children(d.layout.Temp())...) {
		dataDirs = append(dataDirs, runner.Handle{Home: home}.DataDir())
	}
	store, opened := providers.Open(d.layout.Providers())
	if opened != nil {
		return errors.Join(err, opened)
	}
	return errors.Join(err, store.Prune(dataDirs))
}

// children lists the paths in a folder, which need not exist.
func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
