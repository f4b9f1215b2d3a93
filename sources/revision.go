package sources

import (
	"io"
	"path"
	"slices"

	"driftless/internal/stack"
	"driftless/sources/gitrepo"
	"driftless/sources/inputs"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// Revision is a source at one commit. It never changes, and is safe for concurrent use.
type Revision struct {
	// Commit is a digest of the content if the source is a directory.
	Commit  string
	Subject string
	// Stacks is sorted by ID. Two directories may claim one ID, and then both are listed.
	Stacks []Stack
	Broken []Broken

	root *tree.Dir
	// units holds each tracked manifest by its directory, for the next revision to build on.
	units map[string]*unit
	// head and others are the commits that it was made from.
	head   *gitrepo.Commit
	others map[pin]outcome
}

// Broken is a manifest that does not parse. It is never a removal.
type Broken struct {
	Dir string
	// ID is what the directory's path makes it.
	ID  stack.ID
	Err error
}

// Stack is one stack as a revision has it.
type Stack struct {
	Spec stack.Spec
	// Digest covers the paths, modes and contents of the input files, but not the manifest.
	Digest string
	// RequiredVersion holds the root module's constraints on each engine.
	RequiredVersion map[stack.Engine][]string
	// VersionFiles holds what the nearest .opentofu-version and .terraform-version say.
	VersionFiles map[stack.Engine]string
	// Err says why the stack cannot be planned at this revision.
	Err error

	inputs *inputs.Set
	// remote is the repository of a remote root module.
	remote *tree.Dir
}

// Behind reports whether a preview's commit lacks some of the tracked revision's history.
func (r *Revision) Behind() bool { return r.head.Behind }

// Contested lists the files of a stack that both a preview's commit and the tracked revision have
// changed. The preview has them as its commit does, without the other's changes.
func (r *Revision) Contested(s Stack) []string {
	return slices.DeleteFunc(slices.Clone(r.head.Contested), func(name string) bool {
		return name != path.Join(s.Spec.Dir, manifest.FileName) && (s.inputs == nil || !s.inputs.Affected(r.root, name))
	})
}

// HasManifest reports whether a directory holds a manifest, whatever the source's paths say.
func (r *Revision) HasManifest(dir string) bool { return inputs.IsStack(r.root.At(dir).Dir) }

// Declares reports whether a stack's directory still has a manifest that declares it, whatever the
// source's paths say. A manifest that cannot be read declares nothing.
func (r *Revision) Declares(spec stack.Spec) bool {
	file, _, err := r.root.Resolve(path.Join(spec.Dir, manifest.FileName))
	if err != nil || !file.Regular() {
		return false
	}
	var read unit
	err = reader{cfg: Config{Name: spec.ID.Source()}}.parse(&read, spec.Dir, file)
	return err == nil && slices.ContainsFunc(read.specs, func(s stack.Spec) bool { return s.Label == spec.Label })
}

// HasDir reports whether the revision has a directory.
func (r *Revision) HasDir(dir string) bool { return r.root.At(dir).Dir != nil }

// MovesUnseen reports whether a manifest that the source's paths leave out has come or gone since
// another revision. It may be one end of a move whose other end looks like a new or a removed stack.
func (r *Revision) MovesUnseen(since *Revision) (unseen bool) {
	tree.Diff(since.root, r.root, func(before, after tree.Node) bool {
		if was, is := inputs.IsStack(before.Dir), inputs.IsStack(after.Dir); was != is {
			unseen = unseen || was && !since.lists(before.Path) || is && !r.lists(after.Path)
		}
		return !unseen
	})
	return unseen
}

func (r *Revision) lists(dir string) bool {
	return slices.ContainsFunc(r.Stacks, func(s Stack) bool { return s.Spec.Dir == dir }) ||
		slices.ContainsFunc(r.Broken, func(b Broken) bool { return b.Dir == dir })
}

// Empty reports whether the revision has no files at all.
func (r *Revision) Empty() bool { return r.root.Files == 0 }

// Inputs lists a stack's input files and its manifest, sorted.
func (r *Revision) Inputs(s Stack) []string { return s.inputs.Paths(withRemote(r.root, s.remote)) }

// WriteInputs writes what Inputs lists as a tar archive. It fails if a file of a directory source
// is no longer what was digested.
func (r *Revision) WriteInputs(s Stack, w io.Writer) error {
	return s.inputs.WriteTar(withRemote(r.root, s.remote), w)
}

// Links lists the paths at which a stack's work tree should link into the shared checkout: each
// entry, in a directory on the way to an input, that is neither an input nor on the way to one.
// A directory with over 256 of them gives none.
func (r *Revision) Links(s Stack) []string { return s.inputs.Links(withRemote(r.root, s.remote)) }

// Affected lists the stacks that adding, changing or deleting these files would plan again.
// A directory stands for all that it holds.
func (r *Revision) Affected(paths []string) []stack.ID {
	names := make([]string, len(paths))
	for i, name := range paths {
		names[i] = path.Clean(name)
	}
	var ids []stack.ID
	for _, s := range r.Stacks {
		if slices.ContainsFunc(names, func(name string) bool { return s.inputs.Affected(r.root, name) }) {
			ids = append(ids, s.Spec.ID)
		}
	}
	return slices.Compact(ids)
}

func withRemote(root, remote *tree.Dir) *tree.Dir {
	if remote == nil {
		return root
	}
	return root.Graft(stack.RemoteRoot, remote)
}
