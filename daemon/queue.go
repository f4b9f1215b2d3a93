package daemon

import (
	"container/list"
	"context"
	"time"

	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
)

// priority orders jobs: the lowest goes first.
type priority int

const (
	// urgent is a push, an approval, or what follows from one.
	urgent priority = iota
	// requested is a sync, which may be of every stack.
	requested
	// background is a drift check or a retry.
	background
	priorities
)

// job is a reconcile that waits for a worker. A stack has at most one.
type job struct {
	priority priority
	trigger  stack.Trigger
	actor    string
	approval *store.Approval
	// passed is set once its approval has met the plan that it names.
	passed bool

	since time.Time
	place *list.Element
}

type queue struct {
	waiting [priorities]list.List
	workers int
	// running counts the busy workers, and checking those among them with background work.
	running, checking int
	// turns counts the stacks whose turn is taken, by a worker or a command, and lent those among
	// them whose engine is in a person's hands. wrote is set once a turn was taken.
	turns, lent int
	wrote       bool
}

// enqueue asks for a reconcile. A job that already waits takes on the more pressing of the two.
func (d *Daemon) enqueue(e *entry, j *job) {
	unasked := d.serving == nil && (d.asked == nil || !e.ID.MatchesAny(d.asked))
	if d.stopping || unasked || !e.runnable() && e.Ledger.Applying == nil {
		return
	}
	if old := e.job; old != nil {
		if j.approval == nil && (old.approval != nil || old.priority <= j.priority) {
			if old.actor == "" {
				old.actor = j.actor
			}
			return
		}
		d.dequeue(e)
	}
	j.since, j.place, e.job = time.Now(), d.queue.waiting[j.priority].PushBack(e), j
	d.publish(e)
}

func (d *Daemon) dequeue(e *entry) {
	if e.job != nil {
		d.queue.waiting[e.job.priority].Remove(e.job.place)
		e.job = nil
	}
}

// dispatch starts every job that can start, and wakes whoever waits for a change. Whatever
// changes jobs or turns calls it before letting go of mu.
func (d *Daemon) dispatch() {
	q := &d.queue
	waiting := 0
	for p := range priorities {
		for next := q.waiting[p].Front(); next != nil && q.hasRoom(p); {
			e, _ := next.Value.(*entry)
			next = next.Next()
			if e.turn == nil && e.waiters == 0 && !d.upstreamBusy(e, map[*entry]bool{e: true}) {
				d.start(e)
			}
		}
		waiting += q.waiting[p].Len()
	}
	d.metrics.Queue(waiting, q.running, q.workers)
	close(d.changed)
	d.changed = make(chan struct{})
}

// hasRoom keeps one worker from background work, so that a push never waits for drift checks.
func (q *queue) hasRoom(p priority) bool {
	return q.running < q.workers && (p != background || q.checking < max(1, q.workers-1))
}

// upstreamBusy reports whether a stack that e depends on, at any depth, is about to change.
func (d *Daemon) upstreamBusy(e *entry, visited map[*entry]bool) bool {
	if e.found.Err != nil { // Its dependencies may form a cycle.
		return false
	}
	for _, dependency := range e.found.Spec.Dependencies {
		upstream := d.entries[dependency.Stack]
		if upstream == nil || visited[upstream] {
			continue
		}
		if visited[upstream] = true; !upstream.calm() || d.upstreamBusy(upstream, visited) {
			return true
		}
	}
	return false
}

// calm is true when nothing but background work is queued or under way for the stack.
func (e *entry) calm() bool {
	pressing := func(j *job) bool { return j != nil && j.priority != background }
	return e.gone || !pressing(e.job) && (e.turn == nil || !pressing(e.turn.job))
}

func (d *Daemon) start(e *entry) {
	j := e.job
	d.dequeue(e)
	d.metrics.Dequeued(j.trigger, time.Since(j.since))
	d.queue.count(j, 1)
	ctx := d.take(context.Background(), e, j)
	e.turn.activity = stack.Planning
	go func() {
		defer d.giveBack(e)
		// A job that came for the adoption alone has no more to do, nor has one whose stack that dropped or paused.
		if d.adopt(ctx, e) && (j.actor == "" || !d.holds(e.runnable)) || ctx.Err() != nil && !cancelled(ctx) {
			return
		}
		t := d.newTurn(e, reconcile.NewRun(e.ID, j.trigger, j.actor))
		t.Approval = j.approval
		t.Reconcile(ctx)
		d.endTurn(e, t)
	}()
}

func (q *queue) count(j *job, by int) {
	if q.running += by; j.priority == background {
		q.checking += by
	}
}
