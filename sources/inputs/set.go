// Package inputs finds the files of a repository that decide a stack's plan.
package inputs

import (
	"archive/tar"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"driftless/internal/stack"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// Set is one stack's inputs. It holds paths and no files, so it is small, and it stays true for
// later trees until Stale says otherwise.
type Set struct {
	// Digest covers the inputs' paths, modes and contents. It leaves out manifests.
	Digest          string
	RequiredVersion map[stack.Engine][]string
	VersionFiles    map[stack.Engine]string
	// Err is the first thing wrong with the inputs. The rest of the Set is as full as it could be made.
	Err error

	roots []root
	// absent holds the paths that name nothing now, and would be inputs if they did.
	absent []string
	// globs holds the watch globs, with any symlink before their first wildcard resolved.
	globs []glob
	// manifest holds the manifest's path, and where it leads if it is a symlink.
	manifest []string
}

// root is an input, with what lies under it.
type root struct {
	path  string
	scope scope
}

// scope says how much of a directory is an input.
type scope uint8

const (
	// whole is all of it.
	whole scope = iota
	// own leaves out the stacks nested in it.
	own
)

// into is the scope of an entry in a directory of this scope, and whether the entry is in it at all.
func (s scope) into(entry tree.Entry) (scope, bool) {
	if s == whole || entry.Kind != tree.Directory {
		return whole, true
	}
	return own, !IsStack(entry.Dir)
}

// IsStack reports whether a directory holds a manifest.
func IsStack(dir *tree.Dir) bool {
	entry, found := dir.Entry(manifest.FileName)
	return found && entry.Dir == nil
}

type glob struct{ base, pattern string }

// matches reports whether the glob names the path, or a directory that holds it.
func (g glob) matches(name string) bool {
	if !tree.Within(name, g.base) || name == g.base {
		return false
	}
	if g.base != "." {
		name = name[len(g.base)+1:]
	}
	for ; name != "."; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(g.pattern, name) {
			return true
		}
	}
	return false
}

// Stale reports whether the changes may have altered the Set.
func (s *Set) Stale(changes tree.Changes) bool {
	return slices.ContainsFunc(s.roots, func(r root) bool { return changes.Touch(r.path) }) ||
		slices.ContainsFunc(s.globs, func(g glob) bool { return changes.Touch(g.base) }) ||
		slices.ContainsFunc(s.absent, changes.Touch) || slices.ContainsFunc(s.manifest, changes.Touch)
}

// Affected reports whether adding, changing or deleting what is at a path would change the inputs
// or the manifest.
func (s *Set) Affected(repo *tree.Dir, name string) bool {
	if slices.Contains(s.manifest, name) {
		return true
	}
	if path.Base(name) == manifest.FileName {
		return slices.Contains(s.roots, root{name, whole})
	}
	return slices.ContainsFunc(s.roots, func(r root) bool { return tree.Within(r.path, name) || r.covers(repo, name) }) ||
		slices.ContainsFunc(s.absent, func(absent string) bool { return tree.Within(name, absent) }) ||
		slices.ContainsFunc(s.globs, func(g glob) bool { return g.matches(name) })
}

func (r root) covers(repo *tree.Dir, name string) bool {
	if !tree.Within(name, r.path) {
		return false
	}
	covered := true
	for ; r.scope == own && name != r.path; name = path.Dir(name) {
		// Going up, a submodule overrules a manifest inside it.
		switch node := repo.At(name); node.Kind {
		case tree.Foreign:
			covered = true
		case tree.Directory:
			covered = covered && !IsStack(node.Dir)
		}
	}
	return covered
}

// files finds every input by its path.
func (s *Set) files(repo *tree.Dir) map[string]tree.Node {
	found := map[string]tree.Node{}
	var walk func(tree.Node, scope)
	walk = func(node tree.Node, scope scope) {
		if node.Dir == nil {
			found[node.Path] = node
			return
		}
		for _, entry := range node.Dir.Entries {
			if inner, included := scope.into(entry); included {
				walk(node.Child(entry), inner)
			}
		}
	}
	for _, root := range s.roots {
		walk(repo.At(root.path), root.scope)
	}
	for _, name := range s.manifest {
		if node := repo.At(name); node.Exists() && node.Dir == nil {
			found[name] = node
		}
	}
	return found
}

// Paths lists the inputs and the manifest, sorted.
func (s *Set) Paths(repo *tree.Dir) []string { return slices.Sorted(maps.Keys(s.files(repo))) }

// WriteTar writes what Paths lists as a tar archive.
func (s *Set) WriteTar(repo *tree.Dir, w io.Writer) error {
	archive := tar.NewWriter(w)
	files := s.files(repo)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := writeEntry(archive, files[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeEntry(archive *tar.Writer, node tree.Node) (err error) {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: node.Path, Mode: int64(node.Mode().Perm())}
	if node.Kind == tree.Symlink {
		header.Typeflag, header.Linkname = tar.TypeSymlink, node.Target()
		return archive.WriteHeader(header)
	}
	if header.Size, err = node.Size(); err != nil {
		return err
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = node.WriteTo(archive)
	return err
}

// maxLinks keeps the cost of a run from growing with the number of its neighbours.
const maxLinks = 256

// Links lists the rest of the repository as a work tree should see it: each entry, in a directory
// on the way to an input, that is neither an input nor on the way to one. A directory with over 256
// of them gives none.
func (s *Set) Links(repo *tree.Dir) []string {
	files := s.files(repo)
	// An absent path counts, since a run may write it, and must not do so through a link.
	onTheWay := map[string]bool{".": true}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(files)), s.absent) {
		for dir := path.Dir(name); !onTheWay[dir]; dir = path.Dir(dir) {
			onTheWay[dir] = true
		}
	}
	var links []string
	for dir := range onTheWay {
		node := repo.At(dir)
		if node.Dir == nil || tree.Within(dir, stack.RemoteRoot) {
			continue
		}
		var rest []string
		for _, entry := range node.Dir.Entries {
			name := node.Child(entry).Path
			if _, input := files[name]; !input && !onTheWay[name] && name != stack.RemoteRoot {
				rest = append(rest, name)
			}
			if len(rest) > maxLinks {
				rest = nil
				break
			}
		}
		links = append(links, rest...)
	}
	slices.Sort(links)
	return openSmall(repo, links)
}

// A directory of at most smallDir files is linked a file at a time, up to maxOpened files in all.
const smallDir, maxOpened = 4, 64

// openSmall gives the work tree its own copy of each directory that is nearly empty. Such a one
// is mostly there to be built into, and through a link the result would reach other stacks.
func openSmall(repo *tree.Dir, links []string) (all []string) {
	budget := maxOpened
	var open func(tree.Node)
	open = func(node tree.Node) {
		if node.Kind != tree.Directory || IsStack(node.Dir) || node.Dir.Files == 0 || node.Dir.Files > min(smallDir, budget) {
			all = append(all, node.Path)
			return
		}
		for _, entry := range node.Dir.Entries {
			open(node.Child(entry))
		}
		budget -= node.Dir.Files
	}
	for _, name := range links {
		open(repo.At(name))
	}
	return all
}
