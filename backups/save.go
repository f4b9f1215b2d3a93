package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"filippo.io/age"

	"driftless/internal/stack"
	"driftless/internal/state"
)

// Save snapshots the plain state in a file. Of meta it takes Stack, Cause, Commit, Engine, Location,
// Protected and Sealed, and fills in the rest. The local copy is durable on return; the second is
// left to Replicate.
//
// If the stack's newest snapshot is intact and says the same, that one is returned and stored is
// false. If the file is missing or holds no state, nothing is stored and snap.ID is empty.
func (s *Store) Save(meta stack.Snapshot, statePath string) (snap stack.Snapshot, stored bool, err error) {
	file, err := os.Open(statePath)
	if errors.Is(err, os.ErrNotExist) {
		return stack.Snapshot{}, false, nil
	}
	if err == nil {
		defer file.Close()
		defer s.lock(meta.Stack)()
		snap, stored, err = s.save(meta, file)
	}
	if err != nil {
		return stack.Snapshot{}, false, fmt.Errorf("snapshot %s: %w", meta.Stack, err)
	}
	if snap.ID != "" {
		s.confirm(snap)
	}
	return snap, stored, nil
}

func (s *Store) save(snap stack.Snapshot, file *os.File) (_ stack.Snapshot, stored bool, err error) {
	snap.Cause = cmp.Or(snap.Cause, stack.CauseManual)
	snap.Protected = append([]stack.Address{}, slices.Compact(slices.Sorted(slices.Values(snap.Protected)))...)
	if snap.Checksum, snap.Size, err = checksum(io.Discard, file); err != nil {
		return snap, false, err
	}
	// Before a change, the snapshot that is relied on is read again even if it looks untouched.
	newest, intact := s.intactNewest(snap.Stack, snap.Cause != stack.CauseSchedule)
	alike := intact && describedAlike(snap, newest)
	if alike && snap.Checksum == newest.Checksum {
		return newest, false, nil
	}
	sum, err := state.Read(io.NewSectionReader(file, 0, snap.Size))
	switch {
	case err != nil || !sum.Exists():
		return stack.Snapshot{}, false, err
	case sum.Encrypted:
		return snap, false, state.ErrEncrypted
	case alike && sum.State == newest.State() && s.holds(newest, io.NewSectionReader(file, 0, snap.Size)):
		return newest, false, nil
	}
	snap.Lineage, snap.Serial, snap.Resources = sum.Lineage, sum.Serial, sum.Resources
	snap.Time = s.nextTime(snap.Stack)
	snap.ID = newID(snap.Time)
	return snap, true, s.store(snap, io.NewSectionReader(file, 0, snap.Size))
}

// describedAlike reports whether a snapshot says nothing new about its stack. That the backend now
// holds a state that was unsaved is news, as is that a suspect one was accepted, and the reverse of each.
func describedAlike(snap, newest stack.Snapshot) bool {
	return snap.Location == newest.Location && snap.Sealed == newest.Sealed && slices.Equal(snap.Protected, newest.Protected) &&
		(snap.Cause == stack.CauseUnsaved) == (newest.Cause == stack.CauseUnsaved) &&
		(snap.Cause == stack.CauseSuspect) == (newest.Cause == stack.CauseSuspect)
}

// holds reports whether a local snapshot has the same state in other bytes. When in doubt, it does not.
func (s *Store) holds(snap stack.Snapshot, content io.Reader) bool {
	stored, sink := io.Pipe()
	go func() {
		_, err := s.read(context.Background(), s.local, entryOf(snap), sink)
		sink.CloseWithError(err)
	}()
	old, errOld := state.Fingerprint(stored)
	_, errRest := io.Copy(io.Discard, stored)
	current, err := state.Fingerprint(content)
	return cmp.Or(errOld, errRest, err) == nil && old == current
}

// nextTime is now, or just after the stack's newest snapshot if the clock was set back: whatever
// the clock says, the last one saved must count as the newest.
func (s *Store) nextTime(id stack.ID) time.Time {
	now := time.Now().UTC().Truncate(time.Millisecond)
	if all := union(s.local.entries(id), s.remoteEntries(s.settings.Load(), id)); len(all) > 0 && !now.After(all[0].time) {
		return all[0].time.Add(time.Millisecond)
	}
	return now
}

func (s *Store) store(snap stack.Snapshot, content io.Reader) (err error) {
	e := entryOf(snap)
	if parsed, ok := parseKey(e.key); !ok || parsed.stack != snap.Stack {
		return fmt.Errorf("no file can be named for the stack %q and the cause %q", snap.Stack, snap.Cause)
	}
	var recipients []age.Recipient
	if snap.Sealed {
		if recipients, err = s.sealingRecipients(); err != nil {
			return err
		}
	}
	err = s.local.write(context.Background(), e, encrypting(recipients, func(w io.Writer) error { return writeArchive(w, snap, content) }))
	if err != nil {
		return err
	}
	if info, err := s.stat(e); err == nil { // Otherwise it is read again when it is next needed.
		s.remember(head{snapshot: snap, file: info})
	}
	s.poke()
	return nil
}
