// Package gitrepo fetches commits from one git remote into a cache, and reads them as trees.
//
// It uses go-git's protocol and pack code rather than its Repository, which cannot be read during
// a fetch, reloads every index after one, and reports an object that it cannot read as absent.
package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"driftless/sources/tree"
)

// maxPacks is how many fetches pile up before the cache is cloned again, without its history.
const maxPacks = 64

// Commit is a fetched commit. Its tree stays readable for as long as it is held, whatever becomes
// of the cache.
type Commit struct {
	Hash    string
	Subject string
	Tree    *tree.Dir
	// Behind is set by a Merger if the commit lacks some of what it was merged into. Contested then
	// lists the files that both changed, which Tree has as this commit does.
	Behind    bool
	Contested []string
}

// Cache holds what was fetched from one remote. It serves one goroutine at a time; the trees that
// it returns serve any number, and never wait for it.
type Cache struct {
	dir     string
	remote  *Remote
	signers *Signers
	// history has a first clone bring the commit's ancestors too.
	history bool
	store   *store
	last    *Commit
	loaded  *loaded
}

// NewCache keeps the remote's commits in dir. With signers, it accepts only commits that they signed.
func NewCache(dir string, remote *Remote, signers *Signers) *Cache {
	return &Cache{dir: dir, remote: remote, signers: signers}
}

// Last is the commit that Fetch last returned, in this process or an earlier one. It is nil if
// there is none, or if the cache is damaged.
func (c *Cache) Last() *Commit {
	if c.last == nil && c.open() != nil && c.store.index.Last != "" {
		c.last, _ = c.read(plumbing.NewHash(c.store.index.Last)) // The next Fetch meets the cause, and repairs or reports it.
	}
	return c.last
}

// Fetch returns the commit that a branch, a tag or a commit's hash names; "HEAD" is the remote's.
// If that is the commit that it last returned, so is the pointer, unless the cache was cloned again.
func (c *Cache) Fetch(ctx context.Context, ref string) (*Commit, error) {
	hash := plumbing.NewHash(ref)
	if pinned := plumbing.IsHash(ref) && c.open() != nil && c.store.has(hash); !pinned {
		var err error
		if hash, err = c.bring(ctx, ref); err != nil {
			return nil, err
		}
	}
	if c.last != nil && c.last.Hash == hash.String() {
		return c.last, nil
	}
	commit, err := c.read(hash)
	if err != nil {
		return nil, err
	}
	if err := c.store.save(c.dir, hash); err != nil {
		return nil, err
	}
	c.last = commit
	return commit, nil
}

// open returns the store, or nil if there is no sound one.
func (c *Cache) open() *store {
	if c.store == nil {
		c.store, _ = openStore(c.dir) // Whatever is wrong with a cache, the cure is a new clone.
	}
	if c.store == nil || c.store.damaged.Load() {
		return nil
	}
	return c.store
}

// bring asks for what the store lacks of a commit, and failing that for all of it: go-git cannot
// read every server's answer to the first, and Azure DevOps' is known to be one.
func (c *Cache) bring(ctx context.Context, ref string) (hash plumbing.Hash, err error) {
	for _, whole := range []bool{false, true} {
		var again bool
		err = c.remote.talk(ctx, func(ctx context.Context, server *server) (err error) {
			hash, err = c.download(ctx, server, ref, whole)
			again = err != nil && server.negotiated && ctx.Err() == nil
			return err
		})
		if !again {
			break
		}
	}
	return hash, err
}

// download brings the ref's commit into the store, or into a new one that takes its place.
func (c *Cache) download(ctx context.Context, server *server, ref string, whole bool) (plumbing.Hash, error) {
	target, err := server.resolve(ref)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	target.history, target.whole = c.history, whole
	into := c.open()
	if into != nil {
		if hash, found := into.find(target); found {
			return hash, nil
		}
	}
	// A merge needs its two commits in one store.
	if into == nil || len(into.packs) >= maxPacks || target.want.IsZero() || whole && !c.history {
		into = newStore()
	}
	if err := server.download(ctx, target, into, c.dir); err != nil {
		return plumbing.ZeroHash, err
	}
	hash, found := into.find(target)
	if !found {
		return hash, errors.Join(noSuchRef(ref), cmp.Or(c.store, newStore()).sweep(c.dir))
	}
	if into != c.store {
		c.store, c.last, c.loaded = into, nil, nil
	}
	return hash, nil
}

func (c *Cache) read(hash plumbing.Hash) (*Commit, error) {
	encoded, err := c.store.object(hash)
	if err != nil {
		return nil, err
	}
	var commit object.Commit
	if err := commit.Decode(encoded); err != nil {
		return nil, fmt.Errorf("%s is not a commit: %w", hash, err)
	}
	if err := c.signers.verify(&commit); err != nil {
		return nil, err
	}
	root, err := c.store.load(commit.TreeHash, c.loaded)
	if err != nil {
		return nil, fmt.Errorf("commit %.12s: %w", hash, err)
	}
	c.loaded = root
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	return &Commit{Hash: hash.String(), Subject: strings.TrimSpace(subject), Tree: root.dir}, nil
}
