package backups

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"driftless/internal/stack"
)

// listingLife is how long a listing of the bucket is relied on. Little but this store writes there.
const listingLife = time.Minute

// head is a stack's newest intact local snapshot, remembered so that an unchanged stack costs one stat.
type head struct {
	snapshot stack.Snapshot
	file     os.FileInfo
}

// Newest returns a stack's newest local snapshot that is intact. If there are some and none can be
// read, that is an error.
func (s *Store) Newest(id stack.ID) (stack.Snapshot, bool, error) {
	defer s.lock(id)()
	var first error
	for _, e := range s.local.entries(id) {
		snap, err := s.check(e, false)
		if err == nil || errors.Is(err, errNewerFormat) {
			return snap, err == nil, err
		}
		first = cmp.Or(first, err)
	}
	return stack.Snapshot{}, false, first
}

// Known returns a stack's newest snapshot of either copy, passing over suspect ones. Of one that cannot
// be read, as without the identity, only ID, Stack, Time, Cause, Serial and Resources are set. It fails
// if there is no local snapshot and the bucket cannot be asked. All stacks share one listing of the bucket.
func (s *Store) Known(ctx context.Context, id stack.ID) (stack.Snapshot, bool, error) {
	cfg := s.settings.Load()
	local := s.local.entries(id)
	// A stack with local snapshots waits for the bucket once, in case the folder is an old copy, and
	// then no more: a bucket that is down must not slow its runs.
	if cfg.remote != nil && (len(local) == 0 || !cfg.remote.asked()) {
		if err := cfg.remote.refresh(ctx, listingLife); err != nil && len(local) == 0 {
			return stack.Snapshot{}, false, err
		}
	}
	remote := s.remoteEntries(cfg, id)
	all := slices.DeleteFunc(slices.Clone(union(local, remote)), func(e entry) bool { return e.cause == stack.CauseSuspect })
	if len(all) == 0 {
		return stack.Snapshot{}, false, nil
	}
	if e, ok := find(local, all[0].id); ok {
		if snap, err := s.read(ctx, s.local, e, io.Discard); err == nil { // Without it, the rest is tried.
			return snap, true, nil
		}
	}
	if e, ok := find(remote, all[0].id); ok {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if snap, err := s.read(ctx, cfg.remote, e, io.Discard); err == nil {
			return snap, true, nil
		}
	}
	return all[0].outline(), true, nil
}

// intactNewest returns the stack's newest local snapshot, unless that very one is damaged.
func (s *Store) intactNewest(id stack.ID, reread bool) (stack.Snapshot, bool) {
	entries := s.local.entries(id)
	if len(entries) == 0 {
		return stack.Snapshot{}, false
	}
	snap, err := s.check(entries[0], reread)
	return snap, err == nil
}

// check verifies a local snapshot. Unless told to reread, it trusts a head whose file is untouched.
func (s *Store) check(e entry, reread bool) (stack.Snapshot, error) {
	info, err := s.stat(e)
	if err != nil {
		return stack.Snapshot{}, err
	}
	known := s.head(e.stack)
	if !reread && known.snapshot.ID == e.id && known.file.Size() == info.Size() && known.file.ModTime().Equal(info.ModTime()) {
		return known.snapshot, nil
	}
	snap, err := s.read(context.Background(), s.local, e, io.Discard)
	if err == nil && known.snapshot.ID != e.id {
		s.remember(head{snapshot: snap, file: info})
	}
	return snap, err
}

func (s *Store) head(id stack.ID) head {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heads[id]
}

func (s *Store) remember(h head) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heads[h.snapshot.Stack] = h
}

// distrust forgets a head that could not be read, so that the next Save stores the state again.
func (s *Store) distrust(e entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.heads[e.stack].snapshot.ID == e.id {
		delete(s.heads, e.stack)
	}
}
