package providers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Init is one run of the engine's init.
type Init struct {
	ModuleDir  string
	DataDir    string // TF_DATA_DIR
	PluginDirs []string
	// Env is the engine's environment, which says where its CLI configuration is.
	Env map[string]string
	// Run runs init, with this extra environment and these -plugin-dir values.
	Run func(ctx context.Context, env map[string]string, pluginDirs []string) error
}

// Install calls in.Run so that the engine fetches only what the store lacks, and stores what it
// fetched. Afterwards the data directory holds only links to providers, but for those that the
// module brings as archives. An error of in.Run is returned as it is.
func (s *Store) Install(ctx context.Context, in Init) error {
	guard := s.guard()
	if _, err := guard.TryRLockContext(ctx, retry); err != nil {
		return fmt.Errorf("lock the provider store: %w", err)
	}
	defer guard.Close()

	locks, _ := ReadLock(in.ModuleDir) // The engine says best what is wrong with it.
	done, err := s.takeTurns(ctx, in, locks)
	if err != nil {
		return fmt.Errorf("wait for a provider's download: %w", err)
	}
	defer done()

	cache, err := s.tempDir()
	if err == nil {
		defer os.RemoveAll(cache)
		err = s.offer(in, locks, cache)
	}
	if err != nil {
		return fmt.Errorf("prepare the stored providers: %w", err)
	}
	runErr := in.Run(ctx, map[string]string{
		"TF_PLUGIN_CACHE_DIR": cache,
		// Without this, the engine fetches again whatever is not locked yet. It relaxes no check,
		// for offer holds back every package that a lock entry would refuse.
		"TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE": "1",
	}, in.PluginDirs)
	// What a failed init fetched is kept too, for the next try.
	err = s.collect(in, locks, cache)
	if runErr != nil {
		return runErr
	}
	if err = errors.Join(err, dropUnlocked(in)); err != nil {
		return fmt.Errorf("store the fetched providers: %w", err)
	}
	return nil
}

// offer links the stored packages into the private cache.
func (s *Store) offer(in Init, locks []Locked, cache string) error {
	all, err := s.sound()
	if err != nil {
		return err
	}
	origin := in.origin()
	for release, contents := range all {
		if in.hasUnpacked(release) || in.ownsArchive(release) {
			continue
		}
		if lock, ok := entryFor(locks, release); ok {
			err = s.offerLocked(in, lock, contents)
		} else if content, ok := s.lastFrom(origin, release, contents); ok {
			err = link(content.dir, release.under(cache))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// offerLocked installs the content that the lock entry accepts, if any. The engine still checks it.
func (s *Store) offerLocked(in Init, lock Locked, contents []stored) error {
	content, ok := s.accepted(lock, contents)
	if !ok {
		return nil
	}
	if !slices.Contains(lock.Hashes, content.hash) {
		lock.Hashes = append([]Hash{content.hash}, lock.Hashes...)
		if err := writeHashes(in.ModuleDir, lock); err != nil {
			return err
		}
	}
	return link(content.dir, lock.Dir(in.DataDir))
}

// collect points the data directory's links past the private cache, at where each package stays.
// The engine links a package only once it is whole, so half a download is never adopted.
func (s *Store) collect(in Init, locks []Locked, cache string) error {
	for _, found := range packagesUnder(installed(in.DataDir)) {
		cached := found.under(cache)
		if target, err := os.Readlink(found.dir); err != nil || target != cached {
			continue
		}
		target, err := os.Readlink(cached)
		if err != nil && in.ownsArchive(found.Release) {
			if err := errors.Join(os.Remove(found.dir), os.Rename(cached, found.dir)); err != nil {
				return err
			}
			continue
		}
		if err != nil { // Not a link, so the engine unpacked it.
			kept, err := s.adopt(found.Release, cached)
			if err != nil {
				return err
			}
			if lock, ok := entryFor(locks, found.Release); ok {
				s.vouch(lock, kept.hash)
			}
			s.noteOrigin(in.origin(), found.Release, kept.hash)
			target = kept.dir
		}
		if err := link(target, found.dir); err != nil {
			return err
		}
	}
	return nil
}

// dropUnlocked removes the versions that the module no longer uses. The engine leaves them, and
// their links would keep them in the store for ever.
func dropUnlocked(in Init) error {
	locks, err := ReadLock(in.ModuleDir)
	if err != nil {
		return err
	}
	for _, found := range packagesUnder(installed(in.DataDir)) {
		if _, ok := entryFor(locks, found.Release); !ok {
			err = errors.Join(err, os.RemoveAll(filepath.Dir(found.dir)))
		}
	}
	return err
}

// hasUnpacked reports whether the engine will find the release ready to be linked to.
func (in Init) hasUnpacked(release Release) bool {
	dirs := append([]string{in.ownPlugins()}, in.PluginDirs...)
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, err := os.Stat(release.under(dir))
		return err == nil
	})
}

// ownsArchive reports whether the module brings the release as a zip. That may be another build than
// the published one, so it stays out of the store, and nothing stored stands in for it.
func (in Init) ownsArchive(release Release) bool {
	name := fmt.Sprintf("terraform-provider-%s_%s_%s.zip", release.Type(), release.Version, platform)
	_, err := os.Stat(filepath.Join(in.ownPlugins(), release.Address, name))
	return err == nil
}

// ownPlugins is where the engines look for providers in a module, before they ask a registry.
func (in Init) ownPlugins() string { return filepath.Join(in.ModuleDir, "terraform.d", "plugins") }

func entryFor(locks []Locked, release Release) (Locked, bool) {
	i := slices.IndexFunc(locks, func(lock Locked) bool { return lock.Release == release })
	if i < 0 {
		return Locked{}, false
	}
	return locks[i], true
}

// link makes path a link to target, whatever it was.
func link(target, path string) error {
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
