package gitrepo

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"driftless/sources/tree"
)

// Merger says what merging a ref would come to. Unlike a Cache it fetches history, which a merge
// base is found in. It serves one goroutine at a time.
type Merger struct {
	cache *Cache
	// last is the merge of its own hash into onto. A pull request asks for it once for each stack.
	last *Commit
	onto string
}

// NewMerger is as NewCache.
func NewMerger(dir string, remote *Remote, signers *Signers) *Merger {
	cache := NewCache(dir, remote, signers)
	cache.history = true
	return &Merger{cache: cache}
}

// Merge returns the commit that ref names, with the tree that merging it into onto would give.
func (m *Merger) Merge(ctx context.Context, ref, onto string) (*Commit, error) {
	theirs, ours, err := m.fetch(ctx, ref, onto)
	if err != nil {
		return nil, err
	}
	if m.last != nil && m.last.Hash == theirs.Hash && m.onto == ours.Hash && m.last.Tree.Blobs == theirs.Tree.Blobs {
		return m.last, nil
	}
	base, err := m.cache.store.mergeBase(ours.Hash, theirs.Hash)
	if err != nil {
		return nil, err
	}
	var common *tree.Dir
	if base != nil {
		root, err := m.cache.store.load(base.TreeHash, m.cache.loaded)
		if err != nil {
			return nil, err
		}
		common = root.dir
	}
	merged := *theirs
	merged.Behind = base == nil || base.Hash.String() != ours.Hash
	merged.Tree, merged.Contested = tree.Merge(common, ours.Tree, theirs.Tree)
	m.last, m.onto = &merged, ours.Hash
	return m.last, nil
}

// fetch brings both commits into one store. A fetch may start a new store, which then has room for the other.
func (m *Merger) fetch(ctx context.Context, ref, onto string) (theirs, ours *Commit, err error) {
	if theirs, err = m.cache.Fetch(ctx, ref); err != nil {
		return nil, nil, err
	}
	first := m.cache.store
	if ours, err = m.cache.Fetch(ctx, onto); err == nil && m.cache.store != first {
		theirs, err = m.cache.Fetch(ctx, ref)
	}
	return theirs, ours, err
}

// mergeBase is nil if two commits share no history.
func (s *store) mergeBase(a, b string) (*object.Commit, error) {
	var commits []*object.Commit
	for _, hash := range []string{a, b} {
		commit, err := object.GetCommit(objects{store: s}, plumbing.NewHash(hash))
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	bases, err := commits[0].MergeBase(commits[1])
	if err != nil || len(bases) == 0 {
		return nil, err
	}
	return bases[0], nil
}

// objects is a store as go-git's walks of history need it. They only read.
type objects struct {
	storer.EncodedObjectStorer
	store *store
}

func (o objects) EncodedObject(_ plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	return o.store.object(hash)
}
