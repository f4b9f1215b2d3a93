package backups

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"driftless/internal/stack"
)

// parallelism is how many copies are uploaded or verified at once.
const parallelism = 4

// Listed is a snapshot, and which copies of it exist.
type Listed struct {
	stack.Snapshot
	Local, Remote bool
}

// List returns the snapshots of the stacks that match the patterns, or of all, newest first. Of one
// that is only in the bucket, or damaged, only ID, Stack, Time, Cause, Serial and Resources are set:
// Extract tells the rest. If the bucket cannot be asked, it returns what it knows with the error.
func (s *Store) List(ctx context.Context, patterns []string) ([]Listed, error) {
	cfg := s.settings.Load()
	var err error
	if cfg.remote != nil {
		err = cfg.remote.refresh(ctx, listingLife)
	}
	var all []Listed
	for _, h := range s.histories(cfg, patterns) {
		for _, e := range union(h.local, h.remote) {
			listed := Listed{Snapshot: e.outline()}
			_, listed.Remote = find(h.remote, e.id)
			if _, listed.Local = find(h.local, e.id); listed.Local {
				if snap, err := s.read(ctx, s.local, e, nil); err == nil { // Damage is for Verify to report.
					listed.Snapshot = snap
				}
			}
			all = append(all, listed)
		}
	}
	slices.SortStableFunc(all, func(a, b Listed) int { return cmp.Compare(b.ID, a.ID) })
	return all, err
}

// Verification is the result of reading copies whole.
type Verification struct {
	// Checked counts the copies that were read, the damaged among them.
	Checked int
	// Unchecked counts those in the bucket that were not, for they are encrypted and no identity is set.
	Unchecked int
	Damaged   []Damage
}

// Damage is one copy of a snapshot that cannot be read.
type Damage struct {
	Stack    stack.ID
	Snapshot stack.SnapshotID
	// Copy is the file's path or the object's URL.
	Copy  string
	Error string
}

// Verify reads every copy of the snapshots of the stacks that match the patterns, or of all. If the
// bucket cannot be asked, it returns the result for the local copies with the error.
func (s *Store) Verify(ctx context.Context, patterns []string) (Verification, error) {
	cfg := s.settings.Load()
	release, err := s.admit(ctx) // Or a copy that is pruned meanwhile would count as damaged.
	if err != nil {
		return Verification{}, err
	}
	defer release()
	if err := s.local.refresh(ctx, 0); err != nil {
		return Verification{}, err
	}
	if cfg.remote != nil {
		if err = cfg.remote.refresh(ctx, 0); err != nil {
			cfg = &settings{}
		}
	}
	v := verifier{store: s}
	v.group.SetLimit(parallelism)
	for _, h := range s.histories(cfg, patterns) {
		v.verify(ctx, s.local, h.local)
		v.verify(ctx, cfg.remote, h.remote)
	}
	if err := v.group.Wait(); err != nil {
		return Verification{}, err
	}
	slices.SortFunc(v.result.Damaged, func(a, b Damage) int { return cmp.Compare(a.Copy, b.Copy) })
	return v.result, err
}

type verifier struct {
	store  *Store
	group  errgroup.Group
	mu     sync.Mutex
	result Verification
}

func (v *verifier) verify(ctx context.Context, p *place, entries []entry) {
	for _, e := range entries {
		v.group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			_, err := v.store.read(ctx, p, e, io.Discard)
			v.mu.Lock()
			defer v.mu.Unlock()
			if p != v.store.local && errors.Is(err, errNoIdentity) {
				v.result.Unchecked++
				return nil
			}
			v.result.Checked++
			if err != nil {
				v.result.Damaged = append(v.result.Damaged, Damage{Stack: e.stack, Snapshot: e.id, Copy: p.path(e), Error: errors.Unwrap(err).Error()})
			}
			return ctx.Err()
		})
	}
}

// history is one stack's copies, newest first.
type history struct {
	stack         stack.ID
	local, remote []entry
}

// histories returns what the catalogues hold for the stacks that match, by ID.
func (s *Store) histories(cfg *settings, patterns []string) []history {
	local, remote := s.local.all(), s.remoteStacks(cfg)
	ids := slices.AppendSeq(slices.Collect(maps.Keys(local)), maps.Keys(remote))
	slices.Sort(ids)
	var all []history
	for _, id := range slices.Compact(ids) {
		if id.MatchesAny(patterns) {
			all = append(all, history{stack: id, local: local[id], remote: remote[id]})
		}
	}
	return all
}
