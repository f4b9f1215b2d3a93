package backups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"
)

// longestPause is the most time between two attempts at a replication that fails.
const longestPause = time.Minute

// Run replicates until ctx ends: at once, after each Save, Rename and Configure, and again and again
// after a failure. It calls report with each result.
func (s *Store) Run(ctx context.Context, report func(error)) {
	s.wake.Repeat(ctx, longestPause, func() error {
		err := s.Replicate(ctx)
		if ctx.Err() == nil {
			report(err)
		}
		return err
	})
}

// Replicate gives a second copy to each snapshot that lacks one, and finishes the moves that Rename
// began. It needs no identity. Health keeps its error.
func (s *Store) Replicate(ctx context.Context) error {
	release, err := s.admit(ctx)
	if err != nil {
		return err
	}
	defer release()
	return s.replicate(ctx, s.settings.Load(), listingLife)
}

// admit waits until nothing else is changing the bucket.
func (s *Store) admit(ctx context.Context) (release func(), err error) {
	select {
	case s.writing <- struct{}{}:
		return func() { <-s.writing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Store) replicate(ctx context.Context, cfg *settings, maxAge time.Duration) error {
	if cfg.remote == nil {
		return nil
	}
	err := cfg.remote.refresh(ctx, maxAge)
	if err == nil {
		// A move that is refused, as by a bucket that allows no deletion, must not stop uploads.
		err = errors.Join(s.finishMoves(ctx, cfg), s.uploadPending(ctx, cfg))
	}
	switch {
	case err == nil:
		cfg.failure.Store(nil)
	case ctx.Err() == nil:
		cfg.failure.Store(new(err.Error()))
	}
	return err
}

// pending returns the local snapshots that belong in the bucket and are not there. One that
// retention would remove from it at once does not belong.
func (h history) pending(keep Keep) []entry {
	missing := without(h.local, h.remote)
	if len(missing) == 0 {
		return nil
	}
	return without(missing, keep.expired(union(h.local, h.remote)))
}

func (s *Store) uploadPending(ctx context.Context, cfg *settings) error {
	var pending []entry
	for _, h := range s.histories(cfg, nil) {
		pending = append(pending, h.pending(cfg.Keep)...)
	}
	slices.SortFunc(pending, newestFirst)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	// A failure of the bucket ends the round. A snapshot that cannot be sent holds up no other.
	var unsendable atomic.Pointer[error]
	for _, e := range pending {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			recipients, err := s.prepare(ctx, cfg, e)
			if err != nil {
				unsendable.CompareAndSwap(nil, &err)
				return nil //nolint:nilerr // It is returned once the others are sent.
			}
			return s.upload(ctx, cfg.remote, e, recipients)
		})
	}
	if err := group.Wait(); err != nil || unsendable.Load() == nil {
		return err
	}
	return *unsendable.Load()
}

// prepare makes sure that damage is not copied, and returns whom the second copy is encrypted to.
func (s *Store) prepare(ctx context.Context, cfg *settings, e entry) ([]age.Recipient, error) {
	if e.encrypted && len(cfg.recipients) == 0 {
		return nil, fmt.Errorf("%s gets no second copy, for OpenTofu encrypts its state and it is never stored in plain; add recipients to the backups block", e.stack)
	}
	if _, err := s.read(ctx, s.local, e, io.Discard); err != nil {
		return nil, fmt.Errorf("%w; it gets no second copy: delete the file to clear this", err)
	}
	if cfg.Encrypt || e.encrypted {
		return cfg.recipients, nil
	}
	return nil, nil
}

func (s *Store) upload(ctx context.Context, remote *place, e entry, recipients []age.Recipient) error {
	var sendErr error
	err := s.withArchive(ctx, s.local, e, func(archive io.Reader) error {
		sendErr = remote.write(ctx, e.as(e.stack, len(recipients) > 0), encrypting(recipients, func(w io.Writer) error {
			_, err := io.Copy(w, archive)
			return err
		}))
		return nil // The bucket's failure is no fault of the local copy.
	})
	return errors.Join(err, sendErr)
}
