package review

import (
	"slices"
	"sync"

	"driftless/internal/stack"
	"driftless/sources/forge"
)

const (
	// maxCommits is how many commits' statuses wait for one stack while the forge is down.
	maxCommits = 5
	// maxQuiet is the number of statuses on a commit beyond which stacks that it changed nothing for
	// add none. In a large repository, every commit would otherwise use up the forge's rate limit.
	maxQuiet = 100
)

// queued is a status that waits. A quiet one says that a stack is still in sync, with nothing applied.
type queued struct {
	forge.Status
	stack stack.ID
	quiet bool
}

// statusQueue holds the newest status of each stack and commit until it is posted.
type statusQueue struct {
	mu      sync.Mutex
	waiting []queued
	// latest is each stack's last status, posted or waiting.
	latest map[stack.ID]forge.Status
}

// add queues a status unless it is the stack's latest. unapplied says that the commit applied nothing.
func (q *statusQueue) add(id stack.ID, status forge.Status, unapplied bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	last := q.latest[id]
	quiet := unapplied && (last.Commit == "" || last.State == forge.Success && last.Commit != status.Commit)
	if last == status || quiet && q.crowded(status.Commit) {
		return
	}
	q.latest[id] = status
	others := 0
	for i := len(q.waiting) - 1; i >= 0; i-- {
		if old := q.waiting[i]; old.stack == id {
			if others++; old.Commit == status.Commit || old.quiet || others >= maxCommits {
				q.waiting = slices.Delete(q.waiting, i, i+1)
				others--
			}
		}
	}
	q.waiting = append(q.waiting, queued{Status: status, stack: id, quiet: quiet})
}

// crowded reports whether enough stacks have a status on the commit for no quiet one to be added.
func (q *statusQueue) crowded(commit string) bool {
	count := 0
	for _, status := range q.latest {
		if status.Commit == commit {
			count++
		}
	}
	return count >= maxQuiet
}

// next returns the oldest status, but a quiet one only if no other waits.
func (q *statusQueue) next() (queued, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return queued{}, false
	}
	return q.waiting[max(0, slices.IndexFunc(q.waiting, func(w queued) bool { return !w.quiet }))], true
}

// done removes a status, unless a newer one has replaced it meanwhile.
func (q *statusQueue) done(posted queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(w queued) bool { return w == posted })
}

// postpone sends a status to the back, so that one that always fails holds up no other.
func (q *statusQueue) postpone(failed queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, failed); i >= 0 {
		q.waiting = append(slices.Delete(q.waiting, i, i+1), failed)
	}
}

func (q *statusQueue) last(id stack.ID) forge.Status {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.latest[id]
}

func (q *statusQueue) forget(id stack.ID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.latest, id)
}
