// Package sources says what git says: the revisions of a repository or a directory, their stacks,
// and each stack's inputs.
package sources

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"driftless/internal/stack"
	"driftless/sources/gitrepo"
	"driftless/sources/inputs"
	"driftless/sources/tree"
)

// origin is where a source's files come from: git, or a directory.
type origin interface {
	// head gives the newest files: the same pointer as before if nothing has moved. Offline, it gives
	// what is at hand, or nil. One goroutine at a time calls it.
	head(ctx context.Context, offline bool) (*gitrepo.Commit, error)
	// other gives another ref, merged into a commit or, if that is "", into the tracked ref. One
	// goroutine at a time calls it.
	other(ctx context.Context, ref, onto string) (*gitrepo.Commit, error)
	watch(ctx context.Context, changed func()) error
	describe() (url, ref string)
}

// Source is a git repository and ref, or a plain directory. It is safe for concurrent use. Only one
// Source at a time may fetch into a cache directory.
type Source struct {
	name     string
	access   *access
	origin   origin
	checkout *tree.Checkout
	finder   *inputs.Finder
	// parsed is the file in which the finder's work outlasts a restart.
	parsed string
	// A preview has caches of its own, so that it never holds up or disturbs the tracked ref.
	tracked, previews *follower
}

// Open prepares a source that keeps its files under cacheDir. It uses no network.
func Open(cfg Config, cacheDir string) (_ *Source, err error) {
	if cacheDir, err = filepath.Abs(cacheDir); err != nil {
		return nil, err
	}
	s := &Source{name: cfg.Name, checkout: &tree.Checkout{Dir: filepath.Join(cacheDir, "checkout")}}
	if s.access, err = newAccess(cfg); err != nil {
		return nil, err
	}
	if cfg.Dir != "" {
		s.origin, err = openDirectory(cfg.Dir, cacheDir)
	} else {
		s.origin, err = openRepository(cfg, s.access, cacheDir)
	}
	if err != nil {
		return nil, err
	}
	read := reader{cfg, inputs.NewFinder()}
	s.finder, s.parsed = read.finder, filepath.Join(cacheDir, "modules.json")
	s.finder.Load(s.parsed)
	s.tracked = newFollower(read, s.access, filepath.Join(cacheDir, "others"), s.checkout)
	s.previews = newFollower(read, s.access, filepath.Join(cacheDir, "preview-others"), nil)
	s.previews.base = &s.tracked.current
	return s, nil
}

// Cached returns the last fetched revision without using the network, or nil if there is none or
// the cache is damaged. A directory that has not been read yet is read now.
func (s *Source) Cached() (*Revision, error) {
	if current := s.tracked.current.Load(); current != nil {
		return current, nil
	}
	ctx := context.Background()
	revision, err := s.tracked.advance(ctx, true, func() (*gitrepo.Commit, error) { return s.origin.head(ctx, true) })
	if errors.Is(err, gitrepo.ErrDamaged) {
		return nil, nil
	}
	return revision, s.failed("read", err)
}

// Fetch returns the newest revision: the same pointer as before if nothing has moved.
func (s *Source) Fetch(ctx context.Context) (*Revision, error) {
	revision, err := s.tracked.advance(ctx, false, func() (*gitrepo.Commit, error) { return s.origin.head(ctx, false) })
	s.finder.Save(s.parsed)
	return revision, s.failed("fetch", err)
}

// Preview returns what merging another branch, tag or commit into the tracked revision would give.
// It changes neither the tracked revision nor the checkout.
func (s *Source) Preview(ctx context.Context, ref string) (*Revision, error) {
	var onto string
	if current := s.tracked.current.Load(); current != nil {
		onto = current.Commit
	}
	revision, err := s.previews.advance(ctx, false, func() (*gitrepo.Commit, error) { return s.origin.other(ctx, ref, onto) })
	return revision, s.failed("preview", err)
}

func (s *Source) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", verb, s.name, err)
}

// Watch calls changed after a directory's files change, until the context ends. For git it only waits.
func (s *Source) Watch(ctx context.Context, changed func()) error {
	return s.origin.watch(ctx, changed)
}

// Logins gives the login of the source's own host, by that host, for the private modules of `init`.
func (s *Source) Logins(ctx context.Context) (map[string]stack.GitLogin, error) {
	logins, err := s.access.ownLogins(ctx)
	return logins, s.failed("log in to", err)
}

// Checkout is the directory that holds the current revision's files, read-only, for all runs to share.
func (s *Source) Checkout() string { return s.checkout.Dir }

// Describe gives the repository's address without credentials, or the directory, and the tracked ref.
func (s *Source) Describe() (url, ref string) { return s.origin.describe() }
