package gitrepo

import (
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"driftless/sources/tree"
)

// loaded is a git tree that has been read, kept so that the next commit reads only what changed.
type loaded struct {
	hash     plumbing.Hash
	dir      *tree.Dir
	children map[string]*loaded
}

type loader struct {
	store *store
	// seen makes a tree that is repeated, however often, cost one reading.
	seen map[plumbing.Hash]*loaded
}

// load reads a whole tree, or fails: part of one would look like deleted stacks. A submodule is
// a Foreign entry whose hash is its commit's, and whose directory is empty.
func (s *store) load(hash plumbing.Hash, earlier *loaded) (*loaded, error) {
	return loader{s, map[plumbing.Hash]*loaded{}}.tree(hash, earlier, 0)
}

func (l loader) tree(hash plumbing.Hash, earlier *loaded, depth int) (*loaded, error) {
	if earlier == nil {
		earlier = &loaded{}
	}
	if earlier.hash == hash {
		return earlier, nil
	}
	if again, found := l.seen[hash]; found {
		return again, nil
	}
	if err := tree.CheckDepth(depth); err != nil {
		return nil, err
	}
	listing, err := l.list(hash)
	if err != nil {
		return nil, err
	}
	result := &loaded{hash: hash}
	entries := make([]tree.Entry, 0, len(listing))
	var targets map[string]string
	for _, item := range listing {
		entry := tree.Entry{Name: item.Name, Hash: tree.Hash(item.Hash), Kind: tree.File}
		switch item.Mode {
		case filemode.Executable:
			entry.Kind = tree.Executable
		case filemode.Submodule:
			entry.Kind, entry.Dir = tree.Foreign, tree.NewDir(nil, nil, nil)
		case filemode.Symlink:
			entry.Kind = tree.Symlink
			target, err := l.store.text(entry)
			if err != nil {
				return nil, err
			}
			targets = with(targets, item.Name, target)
		case filemode.Dir:
			child, err := l.tree(item.Hash, earlier.children[item.Name], depth+1)
			if err != nil {
				return nil, err
			}
			result.children = with(result.children, item.Name, child)
			entry.Kind, entry.Dir, entry.Hash = tree.Directory, child.dir, child.dir.Hash
		}
		entries = append(entries, entry)
	}
	result.dir = tree.NewDir(entries, targets, l.store)
	l.seen[hash] = result
	return result, result.dir.CheckLimits()
}

// with adds to a map that may be nil: most directories need none.
func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// list reads one tree object. Git's format allows names that no checkout may write.
func (l loader) list(hash plumbing.Hash) ([]object.TreeEntry, error) {
	encoded, err := l.store.object(hash)
	if err != nil {
		return nil, err
	}
	var listing object.Tree
	if err := listing.Decode(encoded); err != nil {
		return nil, fmt.Errorf("tree %.12s: %w", hash, err)
	}
	kept := listing.Entries[:0]
	names := make(map[string]bool, len(listing.Entries))
	for _, item := range listing.Entries {
		if name := item.Name; name == "" || name == "." || name == ".." || strings.Contains(name, "/") || names[name] {
			return nil, fmt.Errorf("tree %.12s holds the invalid or repeated name %q", hash, name)
		}
		names[item.Name] = true
		if !tree.Ignored(item.Name) {
			kept = append(kept, item)
		}
	}
	return kept, nil
}
