package notify

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"driftless/daemon/config"
	"driftless/internal/line"
	"driftless/internal/wake"
)

const slack = "slack"

// Outbox keeps events on disk until each receiver has taken them. It is safe for concurrent use.
type Outbox struct {
	dir    string
	report func(receiverKind string, err error)
	// reconfigured tells Run that the receivers have changed.
	reconfigured wake.Signal

	mu        sync.Mutex
	publicURL string
	receivers []config.Notify
	routes    []route
	// queues are keyed by folder, and outlive a reload.
	queues map[string]*queue
}

// route is a notify block and its queue. Blocks with one URL share a queue.
type route struct {
	receiver config.Notify
	queue    *queue
}

// New returns the outbox in dir, with no receivers until Configure. It calls report, which must not
// call back, with the result of each delivery, and with an error for each event that is lost.
func New(dir string, report func(receiverKind string, err error)) *Outbox {
	return &Outbox{dir: dir, report: report, reconfigured: wake.New(), queues: map[string]*queue{}}
}

// Configure sets the receivers, and the address that links start with. What waits for a receiver
// that is no longer there is dropped.
func (o *Outbox) Configure(publicURL string, receivers []config.Notify) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var routes []route
	queues := map[string]*queue{}
	for _, receiver := range receivers {
		// The digest finds a receiver's events after a restart without its URL being stored.
		folder := fmt.Sprintf("%s-%.8x", receiver.Kind, sha256.Sum256([]byte(receiver.URL)))
		if queues[folder] == nil {
			queues[folder] = o.queues[folder]
		}
		if queues[folder] == nil {
			opened, err := openQueue(filepath.Join(o.dir, folder))
			if err != nil {
				return fmt.Errorf("open the notification outbox: %w", err)
			}
			queues[folder] = opened
		}
		routes = append(routes, route{receiver: receiver, queue: queues[folder]})
	}
	if !reflect.DeepEqual(receivers, o.receivers) { // A delivery that is cut short may arrive twice.
		o.reconfigured.Send()
	}
	o.publicURL, o.receivers, o.routes, o.queues = publicURL, receivers, routes, queues
	folders, _ := os.ReadDir(o.dir) // There is none before the first event, and leftovers do no harm.
	for _, folder := range folders {
		if folder.IsDir() && queues[folder.Name()] == nil {
			_ = os.RemoveAll(filepath.Join(o.dir, folder.Name()))
		}
	}
	return nil
}

// send writes the event down for each receiver that wants it. It never waits for one. The caller holds mu.
func (o *Outbox) send(event Event) {
	event.ID, event.Time, event.URL = rand.Text(), time.Now().UTC(), o.publicURL
	if event.Stack != "" {
		event.URL = event.Stack.Link(o.publicURL)
	}
	event.Message, event.Subject = line.Fit(event.Message, maxStoredText), line.Fit(event.Subject, maxStoredText)
	var reached []*queue
	for _, r := range o.routes {
		if event.wantedBy(r.receiver) && !slices.Contains(reached, r.queue) {
			reached = append(reached, r.queue)
			if err := r.queue.push(event); err != nil {
				o.report(r.receiver.Kind, err)
			}
		}
	}
}

// Run delivers until ctx ends: in order for each receiver, and with none waiting for another.
func (o *Outbox) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-o.reconfigured: // The couriers that start now see that change.
		default:
		}
		round, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		for _, c := range o.couriers() {
			running.Go(func() { c.run(round) })
		}
		select {
		case <-ctx.Done():
		case <-o.reconfigured:
		}
		stop()
		running.Wait()
	}
}

// Flush delivers what waits, for a process that does not call Run. It gives up on a receiver at its
// first failure, and leaves the rest for later.
func (o *Outbox) Flush(ctx context.Context) {
	var running sync.WaitGroup
	for _, c := range o.couriers() {
		running.Go(func() { _ = c.drain(ctx) }) // It has been reported.
	}
	running.Wait()
}

func (o *Outbox) couriers() []courier {
	o.mu.Lock()
	defer o.mu.Unlock()
	var all []courier
	for _, r := range o.routes {
		if !slices.ContainsFunc(all, func(c courier) bool { return c.queue == r.queue }) {
			all = append(all, courier{route: r, report: o.report})
		}
	}
	return all
}
