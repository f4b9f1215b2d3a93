package inputs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"path"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	lru "github.com/hashicorp/golang-lru/v2"

	"driftless/internal/hclfile"
	"driftless/internal/module"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// Finder finds inputs. It remembers what it reads by the content's hash, so what many stacks or
// commits share is read once. It is safe for concurrent use.
type Finder struct {
	modules   memo[string, *code]
	summaries memo[summaryKey, *summary]
	matches   memo[matchKey, []string]
	pointers  memo[tree.Hash, bool]
	values    memo[tree.Hash, []string]
	// unsaved counts the modules parsed since the last Save.
	unsaved atomic.Int64
	// program is read at the start, before an upgrade can replace the file.
	program string
}

// NewFinder returns a Finder that has read nothing.
func NewFinder() *Finder {
	return &Finder{
		modules: newMemo[string, *code](), summaries: newMemo[summaryKey, *summary](), matches: newMemo[matchKey, []string](),
		pointers: newMemo[tree.Hash, bool](), values: newMemo[tree.Hash, []string](), program: programVersion(),
	}
}

type memo[K comparable, V any] struct{ recent *lru.Cache[K, V] }

func newMemo[K comparable, V any]() memo[K, V] {
	recent, _ := lru.New[K, V](1 << 14) // It refuses only a size below one.
	return memo[K, V]{recent}
}

func (m memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	if value, found := m.recent.Get(key); found {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		m.recent.Add(key, value)
	}
	return value, err
}

// summary is what a walk of a directory finds. Its paths are relative to that directory.
type summary struct {
	// digest is zero if there is nothing but manifests.
	digest   [sha256.Size]byte
	symlinks []string
	pointer  string
	missing  error
}

type summaryKey struct {
	hash  tree.Hash
	scope scope
}

func (f *Finder) summary(dir tree.Node, scope scope) (*summary, error) {
	return f.summaries.get(summaryKey{dir.Dir.Hash, scope}, func() (*summary, error) {
		all := &summary{missing: dir.Dir.Err}
		var listing []byte
		for _, entry := range dir.Dir.Entries {
			inner, included := scope.into(entry)
			if !included || entry.Name == manifest.FileName && entry.Dir == nil {
				continue
			}
			part, err := f.summarize(dir.Child(entry), inner)
			if err != nil {
				return nil, err
			}
			listing = part.appendTo(listing, entry.Name)
			for _, symlink := range part.symlinks {
				all.symlinks = append(all.symlinks, path.Join(entry.Name, symlink))
			}
			if all.pointer == "" && part.pointer != "" {
				all.pointer = path.Join(entry.Name, part.pointer)
			}
			all.missing = cmp.Or(all.missing, part.missing)
		}
		if len(listing) > 0 {
			all.digest = sha256.Sum256(listing)
		}
		return all, nil
	})
}

// summarize is summary for a node of any kind. A file's own path in it is ".".
func (f *Finder) summarize(node tree.Node, scope scope) (*summary, error) {
	if node.Dir != nil {
		return f.summary(node, scope)
	}
	one := &summary{}
	copy(one.digest[:], append([]byte{byte(node.Kind)}, node.Hash[:]...))
	if node.Kind == tree.Symlink {
		one.symlinks = []string{"."}
		return one, nil
	}
	pointer, err := f.isPointer(node)
	if pointer {
		one.pointer = "."
	}
	return one, err
}

func (s *summary) appendTo(listing []byte, name string) []byte {
	if s.digest == [sha256.Size]byte{} {
		return listing
	}
	return append(append(append(listing, name...), 0), s.digest[:]...)
}

// isPointer reports whether a file is Git LFS's stand-in for another, as its specification has them.
func (f *Finder) isPointer(file tree.Node) (bool, error) {
	const shortest, longest = 100, 1024
	return f.pointers.get(file.Hash, func() (bool, error) {
		if size, err := file.Size(); err != nil || size < shortest || size > longest {
			return false, err
		}
		content, err := file.Head(longest)
		return bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) && bytes.Contains(content, []byte("\noid ")), err
	})
}

// pathsIn finds the literal paths in a variable file.
func (f *Finder) pathsIn(file tree.Node) ([]string, error) {
	return f.values.get(file.Hash, func() ([]string, error) {
		content, err := file.Head(hclfile.MaxCodeSize)
		if err != nil {
			return nil, err
		}
		return module.PathsInValues(file.Name, content), nil
	})
}

type matchKey struct {
	hash    tree.Hash
	pattern string
}

// match lists the topmost paths under a directory, relative to it, that fit a glob.
func (f *Finder) match(dir *tree.Dir, pattern string) []string {
	found, _ := f.matches.get(matchKey{dir.Hash, pattern}, func() (found []string, _ error) {
		anyDepth, depth := strings.Contains(pattern, "**"), strings.Count(pattern, "/")
		tree.Diff(nil, dir, func(_, node tree.Node) bool {
			if doublestar.MatchUnvalidated(pattern, node.Path) {
				found = append(found, node.Path)
				return false
			}
			return anyDepth || strings.Count(node.Path, "/") < depth
		})
		return found, nil
	})
	return found
}
