package sources

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/inputs"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// reader turns trees into revisions.
type reader struct {
	cfg    Config
	finder *inputs.Finder
}

// unit is one manifest. Revisions share it for as long as its content stays the same.
type unit struct {
	hash tree.Hash
	// specs, while err is set, are those of the last version that parsed, if one was seen.
	specs []stack.Spec
	err   error
}

// remoteFetcher gives the repositories of remote root modules. One that it cannot give is Unavailable.
type remoteFetcher func([]stack.RemoteModule) map[stack.RemoteModule]*tree.Dir

// read makes a revision of a tree, reading again only what changed since the last, which may be nil.
func (r reader) read(root *tree.Dir, last *Revision, remotes remoteFetcher) (*Revision, error) {
	last = cmp.Or(last, &Revision{})
	next := &Revision{root: root, units: make(map[string]*unit, len(last.units))}
	if err := r.parseManifests(next, last); err != nil {
		return nil, err
	}
	next.listStacks(r.cfg.Name)
	next.placeRemotes(remotes)
	if err := r.findInputs(next, last); err != nil {
		return nil, err
	}
	next.linkDependencies(r.cfg.Name)
	next.refuseCycles()
	return next, nil
}

func parallel() *errgroup.Group {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	return &group
}

func (r reader) parseManifests(next, last *Revision) error {
	group := parallel()
	eachStackDir(next.root.At("."), func(dir string) {
		if !r.tracks(dir) {
			return
		}
		name := path.Join(dir, manifest.FileName)
		file, _, err := next.root.Resolve(name)
		if err == nil && !file.Regular() {
			err = fmt.Errorf("%s is a symlink to no file", name)
		}
		known := last.units[dir]
		if err == nil && known != nil && known.hash == file.Hash {
			next.units[dir] = known
			return
		}
		made := &unit{err: err}
		if known != nil {
			made.specs = known.specs
		}
		next.units[dir] = made
		if err == nil {
			group.Go(func() error { return r.parse(made, dir, file) })
		}
	})
	return group.Wait()
}

func (r reader) parse(into *unit, dir string, file tree.Node) error {
	content, err := file.Head(hclfile.MaxSize)
	if err != nil {
		return err
	}
	into.hash = file.Hash
	var specs []stack.Spec
	if specs, into.err = manifest.Parse(r.cfg.Name, dir, content, r.cfg.Defaults); into.err == nil {
		into.specs = specs
	}
	return nil
}

// eachStackDir stays out of submodules: the examples of someone else's repository are not to be applied.
func eachStackDir(dir tree.Node, visit func(string)) {
	if inputs.IsStack(dir.Dir) {
		visit(dir.Path)
	}
	for _, entry := range dir.Dir.Entries {
		if entry.Kind == tree.Directory {
			eachStackDir(dir.Child(entry), visit)
		}
	}
}

func (r reader) tracks(dir string) bool {
	return len(r.cfg.Paths) == 0 || slices.ContainsFunc(r.cfg.Paths, func(pattern string) bool {
		pattern = path.Clean(pattern)
		return doublestar.MatchUnvalidated(pattern, dir) || doublestar.MatchUnvalidated(pattern, path.Join(dir, manifest.FileName))
	})
}

func byID(a, b *stack.Spec) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Dir, b.Dir)) }

func (r *Revision) listStacks(source string) {
	specs := make([]*stack.Spec, 0, len(r.units))
	for dir, unit := range r.units {
		if unit.err != nil {
			r.Broken = append(r.Broken, Broken{Dir: dir, ID: manifest.ID(source, dir), Err: unit.err})
			continue
		}
		for i := range unit.specs {
			specs = append(specs, &unit.specs[i])
		}
	}
	slices.SortFunc(r.Broken, func(a, b Broken) int { return cmp.Compare(a.Dir, b.Dir) })
	slices.SortFunc(specs, byID)
	r.Stacks = make([]Stack, len(specs))
	for i, spec := range specs {
		r.Stacks[i].Spec = *spec
	}
}

func (r *Revision) placeRemotes(fetch remoteFetcher) {
	wanted := map[stack.RemoteModule]bool{}
	for i := range r.Stacks {
		if remote := r.Stacks[i].Spec.Remote; remote != nil {
			wanted[*remote] = true
		}
	}
	trees := fetch(slices.Collect(maps.Keys(wanted)))
	for i := range r.Stacks {
		if remote := r.Stacks[i].Spec.Remote; remote != nil {
			r.Stacks[i].remote = trees[*remote]
		}
	}
}

func (r reader) findInputs(next, last *Revision) error {
	changes := tree.Compare(last.root, next.root)
	group := parallel()
	earlier := last.Stacks
	for i := range next.Stacks {
		s := &next.Stacks[i]
		for len(earlier) > 0 && byID(&earlier[0].Spec, &s.Spec) < 0 {
			earlier = earlier[1:]
		}
		// A changed manifest makes the inputs stale too.
		if len(earlier) > 0 && byID(&earlier[0].Spec, &s.Spec) == 0 && sameTree(earlier[0].remote, s.remote) && !earlier[0].inputs.Stale(changes) {
			s.setInputs(earlier[0].inputs)
			continue
		}
		group.Go(func() error {
			found, err := r.finder.Find(withRemote(next.root, s.remote), s.Spec)
			s.setInputs(found)
			return err
		})
	}
	return group.Wait()
}

func sameTree(a, b *tree.Dir) bool { return a == b || a != nil && b != nil && a.Hash == b.Hash }

func (s *Stack) setInputs(set *inputs.Set) {
	s.inputs, s.Digest, s.RequiredVersion, s.VersionFiles, s.Err = set, set.Digest, set.RequiredVersion, set.VersionFiles, set.Err
}
