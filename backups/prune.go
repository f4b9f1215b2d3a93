package backups

import (
	"context"
	"errors"
	"io"
	"slices"

	"driftless/internal/stack"
)

// Prune removes the snapshots that retention does not keep, and counts the copies removed. The local
// ones are pruned even if the bucket is down. It lists both places anew, so it also notices, and
// sends again, a second copy that was deleted. It needs no identity.
//
// Each place is judged by what it holds itself: the bucket is no mirror of the folder, so an empty
// folder removes nothing from it.
func (s *Store) Prune(ctx context.Context) (removed int, err error) {
	release, err := s.admit(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	cfg := s.settings.Load()
	if err := s.local.refresh(ctx, 0); err != nil {
		return 0, err
	}
	var failures []error
	for id := range s.local.all() {
		count, err := s.pruneLocal(ctx, cfg.Keep, id)
		removed, failures = removed+count, append(failures, err)
	}
	if cfg.remote != nil {
		if err := s.replicate(ctx, cfg, 0); err != nil {
			failures = append(failures, err)
			s.poke()
		}
		count, err := s.pruneRemote(ctx, cfg)
		removed, failures = removed+count, append(failures, err)
	}
	return removed, errors.Join(failures...)
}

func (s *Store) pruneLocal(ctx context.Context, keep Keep, id stack.ID) (int, error) {
	defer s.lock(id)()
	entries := s.local.entries(id)
	if len(keep.expired(entries)) == 0 {
		return 0, nil
	}
	// A damaged snapshot must not stand in for the last good one with resources. It is left out of
	// the count, and on the disk for Verify to name.
	for {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.resources > 0 })
		if i < 0 {
			break
		}
		if _, err := s.read(ctx, s.local, entries[i], io.Discard); err == nil {
			break
		}
		entries = slices.Concat(entries[:i], entries[i+1:])
	}
	return removeAll(ctx, s.local, keep.expired(entries))
}

func (s *Store) pruneRemote(ctx context.Context, cfg *settings) (removed int, err error) {
	if !cfg.remote.answered() {
		return 0, nil // Replication has reported why.
	}
	for _, h := range s.histories(cfg, nil) {
		if len(h.local) == 0 {
			continue // It awaits a restore, or is another daemon's.
		}
		count, err := removeAll(ctx, cfg.remote, cfg.Keep.expired(h.remote))
		if removed += count; err != nil {
			return removed, err
		}
	}
	return removed, nil
}

func removeAll(ctx context.Context, p *place, entries []entry) (int, error) {
	for i, e := range entries {
		if err := p.remove(ctx, e); err != nil {
			return i, err
		}
	}
	return len(entries), nil
}
