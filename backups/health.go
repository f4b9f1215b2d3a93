package backups

import (
	"time"

	"driftless/internal/stack"
)

// Health is how the copies stand.
type Health struct {
	// Remote is the second copy's URL without its parameters, or empty.
	Remote string
	// Pending counts the snapshots that are not known to have a second copy yet.
	Pending int
	// Error says why the last replication failed, or is empty.
	Error  string
	Stacks map[stack.ID]Freshness
}

// Freshness is the last time at which each place is known to have held a stack's current state: that
// of the last Save, even one that found the state unchanged. It is zero for a place with no snapshot.
type Freshness struct{ Local, Remote time.Time }

// Health answers from memory.
func (s *Store) Health() Health {
	cfg := s.settings.Load()
	health := Health{Stacks: map[stack.ID]Freshness{}}
	if failure := cfg.failure.Load(); failure != nil {
		health.Error = *failure
	}
	if cfg.remote != nil {
		health.Remote = cfg.remote.name
	}
	for _, h := range s.histories(cfg, nil) {
		if cfg.remote != nil {
			health.Pending += len(h.pending(cfg.Keep))
		}
		known := s.head(h.stack)
		health.Stacks[h.stack] = Freshness{Local: known.currentAt(h.local), Remote: known.currentAt(h.remote)}
	}
	return health
}

// currentAt is when the newest of the entries was last the stack's state.
func (h head) currentAt(entries []entry) time.Time {
	switch {
	case len(entries) == 0:
		return time.Time{}
	case entries[0].id == h.snapshot.ID && !h.confirmed.IsZero():
		return h.confirmed
	}
	return entries[0].time
}
