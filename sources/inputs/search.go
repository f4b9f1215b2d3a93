package inputs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"driftless/internal/stack"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// search is the finding of one stack's inputs.
type search struct {
	*Finder
	repo *tree.Dir
	spec stack.Spec
	set  *Set
	// taken holds each root with its summary.
	taken   map[root]*summary
	modules map[string]bool
	// computedCall is set once a module is found to compute another's source.
	computedCall bool
	// unreadable is a failure of the repository's store, which says nothing about the stack.
	unreadable error
}

// Find returns the inputs of a stack. A remote root module must be grafted at stack.RemoteRoot,
// or else is left out. The error is a failure to read the tree; a fault of the stack's is in the Set.
func (f *Finder) Find(repo *tree.Dir, spec stack.Spec) (*Set, error) {
	s := &search{Finder: f, repo: repo, spec: spec, set: &Set{}, taken: map[root]*summary{}, modules: map[string]bool{}}
	s.manifest()
	s.take(repo.At(spec.Dir), own)
	for _, name := range spec.BackendFiles {
		s.namedFile("backend_files", name)
	}
	var varFiles []tree.Node
	for _, name := range spec.VarFiles {
		varFiles = append(varFiles, s.namedFile("var_files", name))
	}
	if spec.Remote == nil || repo.At(stack.RemoteRoot).Exists() {
		s.rootModule(varFiles)
	}
	s.hooks()
	for _, pattern := range spec.Watch {
		s.watch(pattern)
	}
	s.finish()
	return s.set, s.unreadable
}

// fail keeps the first fault.
func (s *search) fail(err error) { s.set.Err = cmp.Or(s.set.Err, err) }

// read keeps the first failure to read, and reports whether there was none.
func (s *search) read(err error) bool {
	s.unreadable = cmp.Or(s.unreadable, err)
	return err == nil
}

func (s *search) manifestPath() string { return path.Join(s.spec.Dir, manifest.FileName) }

func (s *search) manifest() {
	file, crossed, _ := s.repo.Resolve(s.manifestPath()) // It has been read, so it resolves.
	for _, node := range append(crossed, file) {
		s.set.manifest = append(s.set.manifest, node.Path)
	}
}

// resolve follows a path. The symlinks on the way are inputs; so is the path, should it come to exist.
func (s *search) resolve(name string) tree.Node {
	node, crossed, err := s.repo.Resolve(name)
	for _, symlink := range crossed {
		s.record(symlink, whole)
	}
	if err != nil {
		s.fail(err)
		return tree.Node{}
	}
	if !node.Exists() {
		s.set.absent = append(s.set.absent, node.Path)
	}
	return node
}

// record makes a node an input. It returns its summary, unless it was one already.
func (s *search) record(node tree.Node, scope scope) *summary {
	if node.Dir == nil {
		scope = whole
	}
	key := root{node.Path, scope}
	if !node.Exists() || s.taken[key] != nil {
		return nil
	}
	found, err := s.summarize(node, scope)
	if !s.read(err) {
		return nil
	}
	s.taken[key] = found
	return found
}

// take makes a resolved node an input, with the targets of the symlinks under it.
func (s *search) take(node tree.Node, scope scope) {
	found := s.record(node, scope)
	if found == nil {
		return
	}
	s.fail(found.missing)
	if found.pointer != "" {
		s.fail(fmt.Errorf("%s is a Git LFS pointer, and driftless does not fetch LFS objects; commit the file itself", path.Join(node.Path, found.pointer)))
	}
	for _, symlink := range found.symlinks {
		s.take(s.resolve(path.Join(node.Path, symlink)), whole)
	}
}

func (s *search) namedFile(key, name string) tree.Node {
	file := s.resolve(name)
	if !file.Regular() {
		s.fail(fmt.Errorf("%s: %s: there is no file %s", s.manifestPath(), key, name))
		return tree.Node{}
	}
	s.take(file, whole)
	return file
}

// literals takes what lies under paths found in text. Text may only look like a path, so one that
// names nothing or leaves the repository is no fault.
func (s *search) literals(dir string, paths []string) {
	for _, literal := range paths {
		if name := path.Join(dir, literal); !tree.Leaves(name) {
			s.take(s.resolve(name), whole)
		}
	}
}

func (s *search) watch(pattern string) {
	base, rest := doublestar.SplitPattern(pattern)
	if !strings.ContainsAny(rest, `*?[{\`) {
		s.take(s.resolve(path.Join(base, rest)), whole)
		return
	}
	if rest == "**" {
		s.take(s.resolve(base), whole)
		return
	}
	absent := len(s.set.absent)
	dir := s.resolve(base)
	s.set.absent = s.set.absent[:absent] // Only what fits the glob would be an input.
	s.set.globs = append(s.set.globs, glob{cmp.Or(dir.Path, base), rest})
	if dir.Dir == nil {
		return
	}
	for _, name := range s.match(dir.Dir, rest) {
		if path.Base(name) != manifest.FileName {
			s.take(s.resolve(path.Join(dir.Path, name)), whole)
		}
	}
}

// finish drops the roots that others cover, so that naming an input twice changes nothing, and
// digests the rest.
func (s *search) finish() {
	roots := slices.SortedFunc(maps.Keys(s.taken), func(a, b root) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.scope, b.scope))
	})
	var listing []byte
	for _, r := range roots {
		if !s.covered(r) {
			s.set.roots = append(s.set.roots, r)
			listing = s.taken[r].appendTo(listing, r.path)
		}
	}
	digest := sha256.Sum256(listing)
	s.set.Digest = hex.EncodeToString(digest[:])
	slices.Sort(s.set.absent)
	s.set.absent = slices.Clone(slices.Compact(s.set.absent))
}

func (s *search) covered(r root) bool {
	if path.Base(r.path) == manifest.FileName { // A directory's digest leaves it out.
		return false
	}
	mayNest := r.scope == whole && s.repo.At(r.path).Dir != nil
	for dir := r.path; ; dir = path.Dir(dir) {
		for _, outer := range []root{{dir, whole}, {dir, own}} {
			if outer != r && s.taken[outer] != nil && (outer.scope == whole || !mayNest && outer.covers(s.repo, r.path)) {
				return true
			}
		}
		if dir == "." {
			return false
		}
	}
}
