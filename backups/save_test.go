package backups

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"
	"pgregory.net/rapid"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/internal/state"
)

func TestSaveSurvivesARestart(t *testing.T) {
	dir, content := filepath.Join(t.TempDir(), "my données"), stateText("one", 7, 3)
	meta := stack.Snapshot{Stack: db, Cause: stack.CauseAfterApply, Commit: "abc", Engine: stack.Tofu, Location: "local", Protected: []stack.Address{"t.n"}}
	snap := mustStore(t, open(t, dir, Config{}), meta, content)
	if snap.State() != (stack.State{Lineage: "one", Serial: 7, Resources: 3}) || snap.Size != int64(len(content)) {
		t.Errorf("saved %+v", snap)
	}
	s := open(t, dir, Config{})
	if got, ok, err := s.Newest(db); !ok || err != nil || !reflect.DeepEqual(got, snap) {
		t.Errorf("got %+v, %v; want %+v", got, err, snap)
	}
	wantState(t, s, snap, content)
	for path, want := range map[string]os.FileMode{localPath(s, snap): 0o600, filepath.Dir(localPath(s, snap)): 0o700, dir: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
	if _, err := extract(t, s, stack.Snapshot{Stack: db, ID: "../x"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unknown snapshot: %v", err)
	}
}

func TestOnlyNewsIsStored(t *testing.T) {
	s, meta, content := open(t, t.TempDir(), Config{}), stack.Snapshot{Stack: db}, stateText("one", 1, 1)
	checks := func(order string) func() {
		return func() { content = strings.Replace(stateText("one", 1, 1), "{", `{"check_results":`+order+`,`, 1) }
	}
	for _, step := range []struct {
		what   string
		change func()
		stored bool
	}{
		{"the first", checks("[1,2]"), true},
		{"another commit and cause", func() { meta.Commit, meta.Cause = "abc", stack.CauseSchedule }, false},
		{"another pull of it", checks("[2,1]"), false},
		{"an edit under the same serial", func() { content = strings.Replace(content, "s3cret", "secret", 1) }, true},
		{"protections", func() { meta.Protected = []stack.Address{"t.a", "t.b"} }, true},
		{"their order", func() { meta.Protected = []stack.Address{"t.b", "t.a"} }, false},
		{"another location", func() { meta.Location = "s3" }, true},
		{"unsaved", func() { meta.Cause = stack.CauseUnsaved }, true},
		{"saved at last", func() { meta.Cause = stack.CauseSchedule }, true},
		{"sealed", func() { meta.Sealed = true }, true},
		{"sealed again", func() {}, false},
	} {
		step.change()
		snap, stored, err := s.Save(meta, stateFile(t, content))
		if newest, _, _ := s.Newest(db); err != nil || stored != step.stored || snap.ID != newest.ID {
			t.Errorf("%s: stored is %t, %v", step.what, stored, err)
		}
	}
}

func TestWhatIsNoPlainStateIsNotStored(t *testing.T) {
	s := open(t, t.TempDir(), Config{})
	for _, path := range []string{stateFile(t, ""), stateFile(t, "") + "-missing"} {
		if snap, stored, err := s.Save(stack.Snapshot{Stack: db}, path); snap.ID != "" || stored || err != nil {
			t.Errorf("got %+v, %t, %v", snap, stored, err)
		}
	}
	_, _, err := s.Save(stack.Snapshot{Stack: db}, stateFile(t, stateText("one", 1, 1)[:50]))
	wantError(t, err, "cut short")
	_, _, err = s.Save(stack.Snapshot{Stack: db}, stateFile(t, `{"lineage":"a","encrypted_data":"AA==","encryption_version":"v0"}`))
	wantError(t, err, state.ErrEncrypted.Error())
	wantCopies(t, s, db, "")
}

func TestAClockSetBackKeepsTheOrder(t *testing.T) {
	s := open(t, t.TempDir(), Config{})
	ahead := save(t, s, db, 1)
	ahead.Time = ahead.Time.Add(time.Hour)
	ahead.ID = newID(ahead.Time)
	rig.Check(t, s.store(ahead, strings.NewReader(stateText("one", 1, 1))))
	save(t, s, db, 2)
	wantCopies(t, s, db, "2L 1L 1L")
}

func TestSealedIsNeverInPlain(t *testing.T) {
	key, err := age.GenerateHybridIdentity()
	rig.Check(t, err)
	dir, second := t.TempDir(), t.TempDir()
	s := open(t, dir, Config{URL: "file://" + second})
	content := stateText("one", 1, 1)
	first := mustStore(t, s, stack.Snapshot{Stack: db, Sealed: true}, content)
	save(t, s, "infra/web", 1)
	wantError(t, s.Replicate(t.Context()), "add recipients")
	wantCopies(t, s, db, "1L")
	wantCopies(t, s, "infra/web", "1LR")

	cfg := Config{URL: "file://" + second, Recipients: []string{key.Recipient().String()}}
	rig.Check(t, s.Configure(cfg))
	later := mustStore(t, s, stack.Snapshot{Stack: db, Sealed: true}, stateText("one", 2, 1))
	rig.Check(t, s.Replicate(t.Context()))
	copies := append(files(t, filepath.Join(dir, "stacks", string(db))), files(t, filepath.Join(second, string(db)))...)
	for _, path := range copies {
		if len(copies) != 4 || !strings.HasPrefix(rig.ReadFile(t, path), "age-encryption.org/v1") {
			t.Errorf("%s, of %d copies, is not encrypted", path, len(copies))
		}
	}
	wantState(t, open(t, dir, Config{}), first, content)
	cfg.Identity = key.String()
	wantState(t, open(t, t.TempDir(), cfg), first, content)
	rig.Check(t, os.Remove(filepath.Join(dir, sealingKeyFile)))
	wantState(t, open(t, dir, Config{Identity: key.String()}), later, stateText("one", 2, 1))
}

func TestAnyStackHasAFolderOfItsOwn(t *testing.T) {
	rig.Property(t, func(t *rapid.T) {
		id := stack.ID(rapid.StringOfN(rapid.RuneFrom([]rune("aA./\\:%2 é\n\x00")), 1, 8, -1).Draw(t, "id"))
		folder := stackFolder(id)
		key := entryOf(stack.Snapshot{Stack: id, ID: newID(time.Now()), Cause: stack.CauseManual}).key
		if e, ok := parseKey(key); !ok || e.stack != id || !filepath.IsLocal(folder) || filepath.Clean(folder) != folder || strings.Contains("/"+folder, "/.") {
			t.Fatalf("%q is at %q, which reads as %q", id, key, e.stack)
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	cfg := encrypted(t, "file://"+t.TempDir())
	cfg.Keep = Keep{Last: 2}
	s := open(t, t.TempDir(), cfg)
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() {
			for serial := 1; serial <= 8; serial++ {
				_, _, errSave := s.Save(stack.Snapshot{Stack: stack.ID(fmt.Sprint("s/", i))}, stateFile(t, stateText("one", serial, 1)))
				_, errPrune := s.Prune(t.Context())
				if err := errors.Join(errSave, errPrune, s.Configure(cfg)); err != nil || len(s.Health().Stacks) == 0 {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	for i := range 4 {
		wantCopies(t, s, stack.ID(fmt.Sprint("s/", i)), "8LR 7LR")
	}
}
