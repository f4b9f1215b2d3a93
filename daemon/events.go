package daemon

import (
	"context"

	"driftless/daemon/api"
	"driftless/internal/wake"
)

// watcher is one caller of Watch. It holds what has changed and not how, so a slow one costs a
// run nothing, and no more memory than there are stacks.
type watcher struct {
	stacks  map[*entry]struct{}
	sources map[*source]struct{}
	wake    wake.Signal
}

func (d *Daemon) publish(e *entry) {
	for w := range d.watchers {
		w.stacks[e] = struct{}{}
		w.wake.Send()
	}
}

func (d *Daemon) publishSource(src *source) {
	for w := range d.watchers {
		w.sources[src] = struct{}{}
		w.wake.Send()
	}
}

// Watch implements api.Service.
func (d *Daemon) Watch(ctx context.Context, send func(api.Event) error) error {
	w := &watcher{stacks: map[*entry]struct{}{}, sources: map[*source]struct{}{}, wake: wake.New()}
	d.mu.Lock()
	d.watchers[w] = struct{}{}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.watchers, w)
	}()
	for events := []api.Event{{Kind: api.EventReady}}; ; events = d.collect(w) {
		for _, event := range events {
			if err := send(event); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.wake:
		}
	}
}

func (d *Daemon) collect(w *watcher) (events []api.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for src := range w.sources {
		events = append(events, api.Event{Kind: api.EventSource, Source: new(d.sourceView(src))})
	}
	for e := range w.stacks {
		if !e.gone {
			events = append(events, api.Event{Kind: api.EventStack, Stack: new(e.view())})
		} else if d.entries[e.ID] == nil {
			events = append(events, api.Event{Kind: api.EventDropped, Stack: new(e.view())})
		}
	}
	clear(w.sources)
	clear(w.stacks)
	return events
}
