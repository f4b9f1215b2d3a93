package backups

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"filippo.io/age"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/internal/wake"
)

// Store holds snapshots. It is safe for concurrent use, by the one process that holds its folder.
//
// Save, Newest, Rename and Health never touch the network, and never wait for a call that does.
type Store struct {
	dir      string
	local    *place
	settings atomic.Pointer[settings]
	// wake tells Run that there may be something to upload.
	wake wake.Signal
	// writing admits one writer to the bucket at a time.
	writing chan struct{}
	keyMu   sync.Mutex
	movesMu sync.Mutex
	moves   atomic.Pointer[[]move]

	mu sync.Mutex
	// locks order the changes to each stack's local snapshots.
	locks     map[stack.ID]*sync.Mutex
	heads     map[stack.ID]head
	confirmed map[stack.ID]confirmation
}

// settings is a Config made ready for use. It is never changed.
type settings struct {
	Config
	recipients []age.Recipient
	identities []age.Identity
	// remote is nil without a second copy.
	remote *place
	// failure is why the last replication failed, or empty.
	failure *atomic.Pointer[string]
}

// Open opens the store in dir, making it if need be. It does not touch the network.
func Open(dir string, cfg Config) (*Store, error) {
	root := filepath.Join(dir, "stacks")
	s := &Store{
		dir: dir, local: newPlace(folder(root), root), wake: wake.New(), writing: make(chan struct{}, 1),
		locks: map[stack.ID]*sync.Mutex{}, heads: map[stack.ID]head{}, confirmed: map[stack.ID]confirmation{},
	}
	if err := s.Configure(cfg); err != nil {
		return nil, err
	}
	if err := durable.MkdirAll(root); err != nil {
		return nil, err
	}
	s.loadFreshness()
	if err := s.loadMoves(); err != nil {
		return nil, err
	}
	if err := s.local.refresh(context.Background(), 0); err != nil {
		return nil, err
	}
	return s, nil
}

// Configure replaces the configuration, or changes nothing if it is not valid. It does not touch the network.
func (s *Store) Configure(cfg Config) error {
	if err := cfg.Validate(); err != nil {
		return fmt.Errorf("backups: %w", err)
	}
	next := &settings{Config: cfg, failure: &atomic.Pointer[string]{}}
	// Validate has parsed all three.
	next.recipients, _ = cfg.recipients()
	next.identities, _ = cfg.identities()
	u, _ := cfg.location()
	switch old := s.settings.Load(); {
	case cfg.URL == "":
	case old != nil && old.URL == cfg.URL && maps.Equal(old.Env, cfg.Env):
		next.remote, next.failure = old.remote, old.failure
	case u.Scheme == "file":
		if overlaps(u.Path, s.dir) {
			return fmt.Errorf("backups: url must name a directory apart from %s, best on another disk", s.dir)
		}
		next.remote = newPlace(folder(u.Path), "file://"+filepath.Clean(u.Path))
	default:
		next.remote = newPlace(&bucket{url: u, env: cfg.Env}, u.Scheme+"://"+u.Host+strings.TrimSuffix(u.Path, "/"))
	}
	s.settings.Store(next)
	s.poke()
	return nil
}

// overlaps reports whether one directory is, or lies within, the other.
func overlaps(a, b string) bool {
	within := func(inner, outer string) bool {
		rel, err := filepath.Rel(outer, inner)
		return err == nil && filepath.IsLocal(rel)
	}
	return within(a, b) || within(b, a)
}

// lock holds off other changes to a stack's local snapshots until the result is called.
func (s *Store) lock(id stack.ID) (unlock func()) {
	s.mu.Lock()
	lock := s.locks[id]
	if lock == nil {
		lock = &sync.Mutex{}
		s.locks[id] = lock
	}
	s.mu.Unlock()
	lock.Lock()
	return lock.Unlock
}

func (s *Store) poke() { s.wake.Send() }

func (s *Store) stat(e entry) (os.FileInfo, error) {
	return os.Stat(filepath.FromSlash(s.local.path(e)))
}
