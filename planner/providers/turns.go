package providers

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"driftless/internal/digest"
)

const (
	// patience is how long an init holds back the others that want the same provider, counted from
	// its own start. After that they fetch for themselves, and the store still keeps one copy.
	patience = 30 * time.Second
	retry    = 20 * time.Millisecond
)

func (s *Store) turns() string { return filepath.Join(s.dir, "turns") }

// takeTurns lets one init go ahead of those that would fetch the same provider. They wait for that
// one only, and then run side by side. Turns save downloads; nothing else depends on them.
func (s *Store) takeTurns(ctx context.Context, in Init, locks []Locked) (done func(), err error) {
	var held []*flock.Flock
	done = func() {
		for _, turn := range held {
			turn.Close()
		}
	}
	wanted, err := s.wanted(in, locks)
	if err == nil {
		err = os.MkdirAll(s.turns(), 0o700)
	}
	if err != nil {
		return nil, err
	}
	giveUp, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	for _, want := range wanted {
		turn := flock.New(filepath.Join(s.turns(), digest.Of(want)))
		if first, _ := turn.TryLock(); first { // On an error the wait below ends at once.
			held = append(held, turn)
			_ = os.Chtimes(turn.Path(), time.Time{}, time.Now()) // If this fails, nobody waits.
		} else {
			s.await(giveUp, turn)
		}
	}
	if ctx.Err() != nil {
		done()
		return nil, ctx.Err()
	}
	return done, nil
}

// await returns when the turn is over or has lasted too long.
func (s *Store) await(ctx context.Context, turn *flock.Flock) {
	defer turn.Close()
	for {
		// Sleeping first gives the holder time to stamp the file.
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry):
		}
		info, err := os.Stat(turn.Path())
		if err != nil || time.Since(info.ModTime()) > s.patience {
			return
		}
		if over, err := turn.TryRLock(); over || err != nil {
			return
		}
	}
}

// wanted names, in one order for everyone, what the init may have to fetch.
func (s *Store) wanted(in Init, locks []Locked) ([]string, error) {
	if len(in.PluginDirs) > 0 && !slices.ContainsFunc(in.PluginDirs, holdsArchives) {
		return nil, nil
	}
	if len(locks) == 0 {
		return mentioned(in.ModuleDir), nil
	}
	all, err := s.sound()
	var wanted []string
	for _, lock := range locks {
		if _, ok := s.accepted(lock, all[lock.Release]); !ok && !in.hasUnpacked(lock.Release) {
			wanted = append(wanted, lock.Type())
		}
	}
	slices.Sort(wanted)
	return slices.Compact(wanted), err
}

func holdsArchives(dir string) bool {
	archives, _ := fs.Glob(os.DirFS(dir), "*/*/*/*.zip") // It fails only on a bad pattern.
	return len(archives) > 0
}

var mention = regexp.MustCompile(`(?m)^\s*(?:(?:resource|data|ephemeral|provider)\s+"([^"_]+)|source\s*=\s*"([^"]+)")`)

// mentioned guesses at a module's providers, from its blocks and from the modules that it calls.
// The truth is known only after init; a wrong guess costs a download or a short wait.
func mentioned(moduleDir string) []string {
	module := os.DirFS(moduleDir)
	var names []string
	for _, pattern := range []string{"*.tf", "*.tofu"} {
		files, _ := fs.Glob(module, pattern) // It fails only on a bad pattern.
		for _, file := range files {
			content, _ := fs.ReadFile(module, file) // The engine reports it.
			for _, match := range mention.FindAllSubmatch(content, -1) {
				names = append(names, filepath.Base(string(match[1])+string(match[2])))
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "terraform" }) // It is built in.
}
