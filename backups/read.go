package backups

import (
	"context"
	"errors"
	"fmt"
	"io"

	"driftless/internal/durable"
	"driftless/internal/stack"
)

// ErrNotFound means that neither copy has the snapshot.
var ErrNotFound = errors.New("no such snapshot")

// Extract writes a snapshot's state, in plain, to a private file, and returns its description. It
// tries the local copy and then the bucket's. Unless one is verified whole, toPath is not touched.
func (s *Store) Extract(ctx context.Context, id stack.ID, snap stack.SnapshotID, toPath string) (stack.Snapshot, error) {
	var found stack.Snapshot
	var failures []error
	extracted := func(p *place, entries []entry) bool {
		e, ok := find(entries, snap)
		if !ok {
			return false
		}
		err := durable.Write(toPath, func(w io.Writer) (err error) {
			found, err = s.read(ctx, p, e, w)
			return err
		})
		failures = append(failures, err)
		return err == nil
	}
	if extracted(s.local, s.local.entries(id)) {
		return found, nil
	}
	if cfg := s.settings.Load(); cfg.remote != nil {
		if _, listed := find(s.remoteEntries(cfg, id), snap); !listed {
			failures = append(failures, cfg.remote.refresh(ctx, 0))
		}
		if extracted(cfg.remote, s.remoteEntries(cfg, id)) {
			return found, nil
		}
	}
	if err := errors.Join(failures...); err != nil {
		return stack.Snapshot{}, err
	}
	return stack.Snapshot{}, fmt.Errorf("%s of %s: %w; `driftless snapshots list %s` shows those there are", snap, id, ErrNotFound, id.ShellWord())
}

// copyError says which copy cannot be read, and why.
type copyError struct {
	path string
	err  error
}

func (e *copyError) Error() string { return fmt.Sprintf("cannot read snapshot %s: %v", e.path, e.err) }
func (e *copyError) Unwrap() error { return e.err }

// read is readArchive on one copy.
func (s *Store) read(ctx context.Context, p *place, e entry, state io.Writer) (snap stack.Snapshot, err error) {
	err = s.withArchive(ctx, p, e, func(archive io.Reader) error {
		snap, err = readArchive(archive, e, state)
		return err
	})
	if err != nil {
		return stack.Snapshot{}, err
	}
	return snap, nil
}

// withArchive calls use with a copy's archive, decrypted.
func (s *Store) withArchive(ctx context.Context, p *place, e entry, use func(io.Reader) error) (err error) {
	defer func() {
		if err == nil {
			return
		}
		err = &copyError{path: p.path(e), err: err}
		if p == s.local {
			s.distrust(e)
		}
	}()
	file, err := p.medium.open(ctx, e.key)
	if err != nil {
		return err
	}
	defer file.Close()
	var archive io.Reader = file
	if e.encrypted {
		if archive, err = s.decrypt(p, file); err != nil {
			return err
		}
	}
	return use(archive)
}
