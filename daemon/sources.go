package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/daemon/review"
	"driftless/internal/stack"
	"driftless/internal/wake"
	"driftless/sources"
)

// source is one configured source. A reload that changes it makes another.
type source struct {
	cfg    config.Source
	handle *sources.Source
	// fetching is held, by sending to it, from a fetch until its revision is tracked, so that
	// revisions are tracked in order. It is passed on to the source that replaces this one.
	fetching chan struct{}
	poked    wake.Signal
	reviewer *review.Reviewer

	// The rest is guarded by Daemon.mu.
	stop     context.CancelFunc
	revision *sources.Revision
	// origin is that of revision, which may date from before a reload.
	origin  string
	fault   error
	fetched time.Time
}

var errEmpty = errors.New("the source has no files at all, so its stacks are left as they were")

// poke asks for a fetch. Pokes that come during one cause just one more.
func (s *source) poke() { s.poked.Send() }

// prime tracks each source's last fetched revision, once. Looking at the record does not need it.
func (d *Daemon) prime() {
	d.primed.Do(func() {
		d.mu.Lock()
		all := slices.Collect(maps.Values(d.sources))
		d.untrackOrphans()
		d.mu.Unlock()
		for _, src := range all {
			d.loadCached(src)
		}
	})
}

func (d *Daemon) loadCached(src *source) {
	src.fetching <- struct{}{}
	defer func() { <-src.fetching }()
	revision, err := src.handle.Cached()
	if revision != nil || err != nil {
		d.receive(src, revision, err, false)
	}
}

// fetch returns once the source's newest revision is tracked, or its failure noted.
func (d *Daemon) fetch(ctx context.Context, src *source) {
	select {
	case src.fetching <- struct{}{}:
		defer func() { <-src.fetching }()
	case <-ctx.Done():
		return
	}
	started := time.Now()
	revision, err := src.handle.Fetch(ctx)
	if ctx.Err() != nil {
		return
	}
	d.metrics.Fetch(src.cfg.Name, time.Since(started), err)
	d.receive(src, revision, err, true)
}

// fetchAll fetches, side by side, the sources that can hold a stack which matches the patterns.
func (d *Daemon) fetchAll(ctx context.Context, patterns []string) {
	d.prime()
	var fetches sync.WaitGroup
	d.mu.Lock()
	for name, src := range d.sources {
		if mayHold(name, patterns) {
			fetches.Go(func() { d.fetch(ctx, src) })
		}
	}
	d.mu.Unlock()
	fetches.Wait()
}

func (d *Daemon) receive(src *source, revision *sources.Revision, err error, fetched bool) {
	defer d.flush() // A failure is logged, and tried again.
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sources[src.cfg.Name] != src {
		return
	}
	if err == nil && fetched {
		src.fetched = time.Now().UTC()
	}
	if err == nil && revision.Empty() && d.hasStacks(src) {
		err = errEmpty
	}
	name := zap.String("source", src.cfg.Name)
	news := d.masked(err) != d.masked(src.fault)
	if src.fault = err; err != nil && news {
		d.log.Warn("cannot follow a source", name, d.fault(err))
	}
	if err == nil && revision != src.revision {
		d.log.Info("revision", name, zap.String("commit", revision.Commit), zap.Int("stacks", len(revision.Stacks)))
		d.track(src, revision)
		d.dispatch()
		news = true
	}
	if news {
		d.publishSource(src)
	}
}

// follow fetches a source at once, then at each poll and poke, until the source is replaced.
func (d *Daemon) follow(src *source) {
	ctx, stop := context.WithCancel(d.serving)
	src.stop = stop
	d.loops.Go(func() {
		if err := src.handle.Watch(ctx, src.poke); err != nil && ctx.Err() == nil {
			d.log.Warn("cannot watch a directory, so it is only polled", zap.String("source", src.cfg.Name), d.fault(err))
		}
	})
	if src.reviewer != nil {
		d.loops.Go(func() { src.reviewer.Run(ctx) })
	}
	d.loops.Go(func() {
		// One push is fetched at once. A flood of hooks is held to a fetch a second.
		const burst = 3
		pace := rate.NewLimiter(rate.Every(time.Second), burst)
		for ctx.Err() == nil {
			d.fetch(ctx, src)
			if src.reviewer != nil {
				src.reviewer.Poke()
			}
			var poll <-chan time.Time
			if src.cfg.Poll > 0 {
				poll = time.After(src.cfg.Poll)
			}
			select {
			case <-ctx.Done():
			case <-poll:
			case <-src.poked:
				_ = pace.Wait(ctx) // It fails only once ctx has ended.
			}
		}
	})
}

// mayHold reports whether a source can have a stack that matches one of the patterns.
func mayHold(source string, patterns []string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		first := stack.ID(pattern).Source()
		return first == source || strings.ContainsAny(first, "*?[{")
	})
}

func (d *Daemon) sourceView(src *source) api.Source {
	view := api.Source{Name: src.cfg.Name, Error: d.masked(src.fault), Fetched: src.fetched}
	view.URL, view.Ref = src.handle.Describe()
	if src.revision != nil {
		view.Commit, view.Subject = src.revision.Commit, src.revision.Subject
	}
	if src.reviewer != nil {
		view.ForgeError = d.tools.Load().Secrets.Text(src.reviewer.Problem())
	}
	return view
}
