package notify

import (
	"errors"
	"os"
	"path/filepath"

	"driftless/daemon/api"
	"driftless/internal/durable"
	"driftless/internal/stack"
)

// A marker is a file that exists while receivers know of a trouble. They then hear of its end,
// whatever statuses and restarts lie between.
const staleMarker = "backups-stale"

func markerOf(id stack.ID) string { return "troubled-" + id.Slug() }

// Observe sends the news of a stack that a run took from before to after.
func (o *Outbox) Observe(before, after api.Stack, run stack.Run) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if kind := kindOf(before, after, run); kind != "" {
		o.send(eventOf(kind, after, run))
	}
	switch {
	case troubled(after) && len(o.routes) > 0:
		return o.mark(markerOf(after.ID), true)
	case after.Status == stack.InSync:
		return o.mark(markerOf(after.ID), false, eventOf(Recovered, after, run))
	}
	return nil
}

// Dropped ends the trouble of a stack that is no more.
func (o *Outbox) Dropped(id stack.ID) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.mark(markerOf(id), false, Event{Kind: Recovered, Stack: id, Condition: stack.Condition{Message: "the stack is no longer managed"}})
}

// Backups takes what is wrong with backups, or "" if nothing is, as often as the caller likes. It
// sends BackupsStale when there starts to be a problem, and Recovered when it ends.
func (o *Outbox) Backups(problem string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if problem == "" {
		return o.mark(staleMarker, false, Event{Kind: Recovered})
	}
	return o.mark(staleMarker, true, Event{Kind: BackupsStale, Condition: stack.Condition{Message: problem}})
}

// mark makes a marker exist or not, and sends the news only if that is a change.
func (o *Outbox) mark(name string, exists bool, news ...Event) error {
	marker := filepath.Join(o.dir, name)
	_, err := os.Stat(marker)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if existed := err == nil; existed == exists {
		return nil
	}
	for _, event := range news {
		o.send(event)
	}
	if exists {
		return durable.WriteFile(marker, nil)
	}
	return os.Remove(marker)
}
