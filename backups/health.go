package backups

import (
	"maps"
	"path/filepath"
	"time"

	"driftless/internal/durable"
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
	confirmed := s.confirmations()
	for _, h := range s.histories(cfg, nil) {
		if cfg.remote != nil {
			health.Pending += len(h.pending(cfg.Keep))
		}
		known := confirmed[h.stack]
		health.Stacks[h.stack] = Freshness{Local: known.currentAt(h.local), Remote: known.currentAt(h.remote)}
	}
	return health
}

// confirmation is when Save last found a stack's state to be that of a snapshot.
type confirmation struct {
	Snapshot stack.SnapshotID `json:"snapshot"`
	Time     time.Time        `json:"time"`
}

func (s *Store) confirm(snap stack.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.confirmed[snap.Stack] = confirmation{snap.ID, time.Now()}
}

func (s *Store) confirmations() map[stack.ID]confirmation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.confirmed)
}

func (s *Store) freshnessPath() string { return filepath.Join(s.dir, "freshness.json") }

type freshnessFile struct {
	Format int                       `json:"format"`
	Stacks map[stack.ID]confirmation `json:"stacks"`
}

// SaveFreshness lets the next Open start from what is known now. Without it, a stack's snapshots
// look as old as the last change of its state.
func (s *Store) SaveFreshness() error {
	return durable.WriteJSON(s.freshnessPath(), freshnessFile{Format: formatVersion, Stacks: s.confirmations()})
}

// loadFreshness passes over a file that it cannot use: the next Save of each stack makes up for it.
func (s *Store) loadFreshness() {
	if saved, err := durable.ReadJSON[freshnessFile](s.freshnessPath()); err == nil && saved.Format == formatVersion {
		maps.Copy(s.confirmed, saved.Stacks)
	}
}

// currentAt is when the newest of the entries was last the stack's state.
func (c confirmation) currentAt(entries []entry) time.Time {
	switch {
	case len(entries) == 0:
		return time.Time{}
	case entries[0].id == c.Snapshot:
		return c.Time
	}
	return entries[0].time
}
