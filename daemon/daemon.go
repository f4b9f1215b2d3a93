// Package daemon decides what runs when, and records it. It is the one implementation of api.Service.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"driftless/backups"
	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/daemon/notify"
	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/metrics"
	"driftless/planner"
	"driftless/planner/kube"
)

// ErrLocked says that another process holds the data directory.
var ErrLocked = errors.New("the data directory is in use by another driftless")

// Daemon holds one data directory. Until Serve is called it has no timers and no listeners, and
// runs only what it is asked to.
type Daemon struct {
	log      *zap.Logger
	layout   planner.Layout
	lock     *flock.Flock
	store    *store.Store
	backups  *backups.Store
	outbox   *notify.Outbox
	metrics  *metrics.Metrics
	launcher *kube.Jobs
	tools    atomic.Pointer[reconcile.Tools]

	primed    sync.Once
	reloading sync.Mutex
	// previews bounds the plans that are made beside the workers' runs.
	previews chan struct{}
	// saving orders writes to the store, which are made without mu. Take it before mu.
	saving sync.Mutex

	mu      sync.Mutex
	sources map[string]*source
	entries map[stack.ID]*entry
	// departed holds the entries that are not tracked, and dependents those that depend on each stack.
	departed   map[stack.ID]*entry
	dependents map[stack.ID][]*entry
	// dirty holds the entries whose record has yet to be written, and owed the changes that could not be.
	dirty map[stack.ID]*entry
	owed  map[stack.ID]store.Change
	queue queue
	// changed is closed, and replaced, whenever a turn or a job comes or goes.
	changed  chan struct{}
	watchers map[*watcher]struct{}

	// serving is the context of Serve's loops, or nil. Without it, only stacks that match asked are run.
	serving  context.Context
	loops    sync.WaitGroup
	asked    []string
	stopping bool
	// reloaded wakes the loops that depend on the configuration.
	reloaded chan struct{}

	storeFault, configFault error
	snapshots               api.Backups
}

var _ api.Service = (*Daemon)(nil)

// Open takes the data directory and reads its records. It uses no network and starts nothing.
func Open(cfg *config.Config, log *zap.Logger) (_ *Daemon, err error) {
	if err := errors.Join(os.MkdirAll(cfg.DataDir, 0o700), makePrivate(cfg.DataDir)); err != nil {
		return nil, err
	}
	d := &Daemon{
		log: log, layout: planner.Layout(cfg.DataDir), lock: flock.New(filepath.Join(cfg.DataDir, "driftless.lock")),
		previews: make(chan struct{}, maxPreviews), changed: make(chan struct{}), reloaded: make(chan struct{}),
		sources: map[string]*source{}, entries: map[stack.ID]*entry{}, departed: map[stack.ID]*entry{},
		dirty: map[stack.ID]*entry{}, owed: map[stack.ID]store.Change{}, watchers: map[*watcher]struct{}{},
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w: %s", ErrLocked, cfg.DataDir)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.release())
		}
	}()
	if err := errors.Join(os.RemoveAll(d.layout.Temp()), os.Mkdir(d.layout.Temp(), 0o700)); err != nil {
		return nil, err
	}
	d.metrics, d.launcher = metrics.New(d.measured), d.newLauncher()
	d.outbox = notify.New(filepath.Join(cfg.DataDir, "outbox"), d.delivered)
	if d.store, err = store.Open(cfg.DataDir); err != nil {
		return nil, err
	}
	if d.backups, err = backups.Open(filepath.Join(cfg.DataDir, "snapshots"), cfg.Backups.Config); err != nil {
		return nil, err
	}
	records, err := d.store.Records()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		d.admit(record)
	}
	return d, d.configure(cfg)
}

// makePrivate closes the data directory to other users. A volume's root may belong to someone
// else, and then everything made inside it is private by itself.
func makePrivate(dir string) error {
	if err := os.Chmod(dir, 0o700); !errors.Is(err, os.ErrPermission) {
		return err
	}
	return nil
}

// lastWords bounds the sending of snapshots and notifications as the daemon closes. What is left
// is sent by the next.
const lastWords = 15 * time.Second

// Close lets applies finish, and gives the data directory back.
func (d *Daemon) Close() error {
	d.drain()
	d.await(context.Background(), func() bool { return d.queue.turns == 0 }) //nolint:errcheck // Only a context can fail it.
	err := d.flush()
	for _, e := range d.entries {
		if e.proposal != nil { // No later process would apply a plan that this one saved.
			t := d.newTurn(e, stack.Run{})
			t.Proposal = nil
			err = errors.Join(err, t.ExpirePlan())
		}
	}
	if d.queue.wrote {
		ctx, stop := context.WithTimeout(context.Background(), lastWords)
		defer stop()
		if err := d.backups.Replicate(ctx); err != nil {
			d.log.Warn("some snapshots have no second copy yet", d.fault(err))
		}
		d.outbox.Flush(ctx)
	}
	return errors.Join(err, d.release())
}

func (d *Daemon) release() error {
	var err error
	if d.store != nil {
		err = d.store.Close()
	}
	return errors.Join(err, d.lock.Unlock())
}

func (d *Daemon) config() *config.Config { return d.tools.Load().Config }

// masked is an error's text without the configuration's secrets, or "" for nil.
func (d *Daemon) masked(err error) string {
	if err == nil {
		return ""
	}
	return d.tools.Load().Secrets.Text(err.Error())
}

// fault is how an error gets into the log.
func (d *Daemon) fault(err error) zap.Field { return zap.String("error", d.masked(err)) }

// await returns once done, which is called with mu held, is true.
func (d *Daemon) await(ctx context.Context, done func() bool) error {
	for {
		d.mu.Lock()
		met, changed := done(), d.changed
		d.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
