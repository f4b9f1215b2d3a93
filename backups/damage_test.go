package backups

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestNoFlippedByteIsRestored(t *testing.T) {
	for _, sealed := range []bool{false, true} {
		s := open(t, t.TempDir(), Config{})
		content, out := stateText("one", 1, 1), filepath.Join(t.TempDir(), "out")
		snap := mustStore(t, s, stack.Snapshot{Stack: db, Sealed: sealed}, content)
		path := localPath(s, snap)
		for at := range len(rig.ReadFile(t, path)) {
			flip(t, path, at)
			got, err := s.Extract(t.Context(), db, snap.ID, out)
			// Some bits of a gzip file, such as its date, have no bearing on what it holds.
			if err == nil && (sealed || !reflect.DeepEqual(got, snap) || rig.ReadFile(t, out) != content) {
				t.Errorf("sealed %t: byte %d was flipped unnoticed", sealed, at)
			}
			flip(t, path, at)
		}
	}
}

func TestTheOtherCopyStandsIn(t *testing.T) {
	second := t.TempDir()
	s := open(t, t.TempDir(), encrypted(t, "file://"+second))
	snap := save(t, s, db, 1)
	rig.Check(t, s.Replicate(t.Context()))
	flip(t, localPath(s, snap), -6)
	wantState(t, s, snap, stateText("one", 1, 1))
	result, err := s.Verify(t.Context(), nil)
	if err != nil || result.Checked != 2 || len(result.Damaged) != 1 || result.Damaged[0].Copy != localPath(s, snap) {
		t.Errorf("got %+v, %v", result, err)
	}
	_, _, err = s.Newest(db)
	wantError(t, err, localPath(s, snap))
	if known, ok, err := s.Known(t.Context(), db); !ok || err != nil || known.Lineage != "one" {
		t.Errorf("Known: %+v, %v", known, err)
	}

	remote := files(t, second)[0]
	flip(t, remote, -1)
	_, err = extract(t, s, snap)
	wantError(t, err, localPath(s, snap))
	wantError(t, err, remote)
}

func TestADamagedSnapshotIsTakenAgainAndNotUploaded(t *testing.T) {
	s := open(t, t.TempDir(), encrypted(t, "file://"+t.TempDir()))
	snap := save(t, s, db, 1)
	info, err := os.Stat(localPath(s, snap))
	rig.Check(t, err)
	flip(t, localPath(s, snap), -6)
	rig.Check(t, os.Chtimes(localPath(s, snap), info.ModTime(), info.ModTime()))
	save(t, s, db, 1)
	wantError(t, s.Replicate(t.Context()), "delete the file")
	wantCopies(t, s, db, "1LR 1L")
}

func TestAWrongOrMissingKeyIsReported(t *testing.T) {
	cfg := encrypted(t, "file://"+t.TempDir())
	s := open(t, t.TempDir(), cfg)
	snap := save(t, s, db, 1)
	rig.Check(t, s.Replicate(t.Context()))

	fresh := open(t, t.TempDir(), encrypted(t, cfg.URL))
	_, err := extract(t, fresh, snap)
	wantError(t, err, "the key is wrong")
	if result, err := fresh.Verify(t.Context(), nil); err != nil || len(result.Damaged) != 1 {
		t.Errorf("with a wrong key: %+v, %v", result, err)
	}
	rig.Check(t, fresh.Configure(withoutIdentity(cfg)))
	_, err = extract(t, fresh, snap)
	wantError(t, err, "set identity")
	if result, err := fresh.Verify(t.Context(), nil); err != nil || !reflect.DeepEqual(result, Verification{Unchecked: 1}) {
		t.Errorf("with no key: %+v, %v", result, err)
	}
}

func TestAFileUnderAnothersNameIsRefused(t *testing.T) {
	s := open(t, t.TempDir(), Config{})
	old, newer := save(t, s, db, 1), save(t, s, db, 2)
	rig.Check(t, os.WriteFile(localPath(s, newer), []byte(rig.ReadFile(t, localPath(s, old))), 0o600))
	if _, err := extract(t, s, newer); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if got, _, err := s.Newest(db); err != nil || got.ID != old.ID {
		t.Errorf("the newest intact one is %+v, %v", got, err)
	}
}

func TestPruningDoesNotCountOnADamagedSnapshot(t *testing.T) {
	s := open(t, t.TempDir(), Config{Keep: Keep{Last: 1}})
	save(t, s, db, 1)
	save(t, s, db, 2)
	flip(t, localPath(s, save(t, s, db, 3)), -6)
	prune(t, s)
	wantCopies(t, s, db, "3L 2L")
}
