package backups

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestASecondPlaceThatIsDownIsRetried(t *testing.T) {
	second := filepath.Join(t.TempDir(), "unmounted")
	s := open(t, t.TempDir(), encrypted(t, "file://"+second))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { s.Run(ctx, func(error) {}) })

	snap := save(t, s, db, 1)
	rig.Eventually(t, "the failure to show", func() bool { return s.Health().Error != "" })
	if health := s.Health(); health.Pending != 1 || health.Stacks[db].Local.IsZero() || !health.Stacks[db].Remote.IsZero() {
		t.Errorf("while it is down: %+v", health)
	}
	if known, ok, err := s.Known(ctx, db); !ok || err != nil || known.ID != snap.ID {
		t.Errorf("a stack with a local snapshot: %+v, %v", known, err)
	}
	_, _, err := s.Known(ctx, "infra/new")
	wantError(t, err, "mount or create it")

	rig.Check(t, os.Mkdir(second, 0o700))
	rig.Eventually(t, "the upload", func() bool { h := s.Health(); return h.Pending == 0 && h.Error == "" })
	before := s.Health().Stacks[db]
	_, _, err = s.Save(snap, stateFile(t, stateText("one", 1, 1)))
	if after := s.Health().Stacks[db]; err != nil || !after.Remote.After(before.Remote) || after.Local != after.Remote {
		t.Errorf("an unchanged state took freshness from %+v to %+v, %v", before, after, err)
	}
	save(t, s, db, 2)
	rig.Eventually(t, "the next upload", func() bool { return s.Health().Pending == 0 })
}

func TestAFreshFolderLosesNoHistory(t *testing.T) {
	cfg := withoutIdentity(encrypted(t, "file://"+t.TempDir()))
	old := open(t, t.TempDir(), cfg)
	for serial := 1; serial <= 3; serial++ {
		save(t, old, db, serial)
	}
	prune(t, old)

	cfg.Keep = Keep{Last: 2}
	fresh := open(t, t.TempDir(), cfg)
	prune(t, fresh)
	wantCopies(t, fresh, db, "3R 2R 1R")
	for serial := 11; serial <= 14; serial++ {
		mustStore(t, fresh, stack.Snapshot{Stack: db}, stateText("started-over", serial, 1))
		prune(t, fresh)
	}
	wantCopies(t, fresh, db, "14LR 13LR 3R")
}

func TestAnOldCopyOfTheFolderLearnsOfNewerSnapshots(t *testing.T) {
	cfg, dir := encrypted(t, "file://"+t.TempDir()), t.TempDir()
	save(t, open(t, dir, cfg), db, 1)
	other := open(t, t.TempDir(), cfg)
	save(t, other, db, 2)
	rig.Check(t, other.Replicate(t.Context()))
	if known, _, err := open(t, dir, cfg).Known(t.Context(), db); err != nil || known.Serial != 2 {
		t.Errorf("got %+v, %v", known, err)
	}
}

func TestADeletedSecondCopyIsSentAgain(t *testing.T) {
	second := t.TempDir()
	s := open(t, t.TempDir(), Config{URL: "file://" + second, Keep: Keep{Last: 1}})
	rig.WriteFiles(t, second, map[string]string{string(db) + "/notes.txt": "not ours"})
	save(t, s, db, 1)
	snap := save(t, s, db, 2)
	rig.Check(t, s.Replicate(t.Context()))
	wantCopies(t, s, db, "2LR 1L")
	rig.Check(t, os.Remove(filepath.Join(second, entryOf(snap).key)))
	prune(t, s)
	if wantCopies(t, s, db, "2LR"); len(files(t, second)) != 2 {
		t.Errorf("the second place holds %v", files(t, second))
	}
}

func TestRenameTakesTheHistoryOfBothPlaces(t *testing.T) {
	const moved stack.ID = "infra/Prod/db:eu"
	cfg, dir := encrypted(t, "file://"+t.TempDir()), t.TempDir()
	lost := open(t, t.TempDir(), cfg)
	first := save(t, lost, db, 1)
	rig.Check(t, lost.Replicate(t.Context()))
	s := open(t, dir, withoutIdentity(cfg))
	save(t, s, db, 2)
	rig.Check(t, s.Rename(db, "infra/between"))
	rig.Check(t, s.Rename("infra/between", moved))

	s = open(t, dir, withoutIdentity(cfg))
	if known, ok, err := s.Known(t.Context(), db); ok || err != nil {
		t.Errorf("the old name still has %+v, %v", known, err)
	}
	if newest, _, err := s.Newest(moved); err != nil || newest.Stack != moved || newest.Serial != 2 {
		t.Errorf("the new name has %+v, %v", newest, err)
	}
	wantCopies(t, s, moved, "2L 1R")
	save(t, s, db, 9)
	rig.Check(t, s.Replicate(t.Context()))

	fresh := open(t, t.TempDir(), cfg)
	wantCopies(t, fresh, moved, "2R 1R")
	wantCopies(t, fresh, db, "9R")
	first.Stack = moved
	wantState(t, fresh, first, stateText("one", 1, 1))
}
