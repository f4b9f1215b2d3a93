// Package providers keeps one copy of each provider package for all stacks.
//
// The engines' own plugin cache is unsafe to share: they unpack over a binary that another run may
// be executing. So each init gets a private cache, filled with links to what is stored, and what it
// downloads there moves into the store under the hash of its content.
package providers

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"driftless/internal/durable"
)

// layout names the folder of this version of the store, so that no other version reads it.
const layout = "v1"

// Store holds provider packages. It is safe for concurrent use, and by several processes.
type Store struct {
	dir      string
	hashes   *Hashes
	patience time.Duration
}

// Open opens the store in dir, making it if need be.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(filepath.Join(dir, layout))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // As the engines do, whose links Install must recognise.
	}
	if err != nil {
		return nil, fmt.Errorf("open the provider store: %w", err)
	}
	return &Store{dir: dir, hashes: NewHashes(filepath.Join(dir, "hashes")), patience: patience}, nil
}

// packages holds HOST/NAMESPACE/TYPE/VERSION/CONTENT.
func (s *Store) packages() string { return filepath.Join(s.dir, "packages") }

// scratch holds the private caches, on the store's file system so that adopting is a rename.
func (s *Store) scratch() string { return filepath.Join(s.dir, "scratch") }

// guard is held shared by every Install, and alone by Prune.
func (s *Store) guard() *flock.Flock { return flock.New(filepath.Join(s.dir, "lock")) }

// path is where the package with this hash is kept.
func (s *Store) path(release Release, hash Hash) string {
	sum, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(hash), "h1:")) // Only computed hashes come here.
	return filepath.Join(s.packages(), release.Address, release.Version, hex.EncodeToString(sum))
}

// stored is one package of the store.
type stored struct {
	dir  string
	hash Hash
}

// sound lists the packages that still have the content that they are named for, and discards the
// others: offered a damaged one, the engine would unpack over it.
func (s *Store) sound() (map[Release][]stored, error) {
	all := map[Release][]stored{}
	for _, found := range packagesUnder(s.packages()) {
		hash, err := s.hashes.Of(found.dir)
		if err != nil {
			continue // The fault may pass, and a run may be using the package.
		}
		if s.path(found.Release, hash) == found.dir {
			all[found.Release] = append(all[found.Release], stored{found.dir, hash})
		} else if err := s.discard(found.dir); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// adopt moves an unpacked package into the store, unless the same content is there already.
func (s *Store) adopt(release Release, dir string) (stored, error) {
	hash, err := s.hashes.Of(dir)
	if err != nil {
		return stored{}, err
	}
	kept := stored{s.path(release, hash), hash}
	if err := os.MkdirAll(filepath.Dir(kept.dir), 0o700); err != nil {
		return stored{}, err
	}
	if err := syncTree(dir); err != nil {
		return stored{}, err
	}
	if err := os.Rename(dir, kept.dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return stored{}, err
	}
	return kept, durable.SyncDir(filepath.Dir(kept.dir))
}

// syncTree makes a package durable.
func syncTree(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return durable.SyncDir(path) // It syncs a file just as well.
	})
}

// discard takes a package out in one step, so that nobody sees half of it.
func (s *Store) discard(dir string) error {
	bin, err := s.tempDir()
	if err != nil {
		return err
	}
	if err := os.Rename(dir, filepath.Join(bin, "package")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(bin)
}

func (s *Store) tempDir() (string, error) {
	if err := os.MkdirAll(s.scratch(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.scratch(), "")
}

// Prune removes the packages to which none of these data directories links. While an Install runs
// it does nothing, and leaves the work to the next call.
func (s *Store) Prune(dataDirs []string) error {
	guard := s.guard()
	if alone, err := guard.TryLock(); err != nil || !alone {
		return err
	}
	defer guard.Close()

	used := map[string]bool{}
	for _, dataDir := range dataDirs {
		for _, link := range packagesUnder(installed(dataDir)) {
			if target, err := os.Readlink(link.dir); err == nil {
				used[filepath.Base(target)] = true // The content's hash, however the store's path is spelled.
			}
		}
	}
	var errs []error
	for _, found := range packagesUnder(s.packages()) {
		if !used[filepath.Base(found.dir)] {
			errs = append(errs, s.discard(found.dir))
			_ = os.Remove(filepath.Dir(found.dir)) // It stays if the version has another content.
		}
	}
	return errors.Join(append(errs, os.RemoveAll(s.scratch()), os.RemoveAll(s.turns()))...)
}

// Intact reports whether every provider that init put in the data directory is still there.
func Intact(dataDir string) bool {
	for _, link := range packagesUnder(installed(dataDir)) {
		if _, err := os.Stat(link.dir); err != nil {
			return false
		}
	}
	return true
}
