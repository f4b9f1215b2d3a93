package adopt

import (
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"driftless/internal/hclfile"
	"driftless/internal/module"
	"driftless/sources/manifest"
)

const terragruntFile = "terragrunt.hcl"

type repository struct {
	fsys   fs.FS
	dirs   []*directory
	byPath map[string]*directory
}

type directory struct {
	path           string
	files, folders []string
	// code is nil if there is none, or if err says why it cannot be read.
	code *module.Module
	err  error

	// What other directories say of this one.
	caller        string
	managed       bool
	terragruntUse bool
	holdsUnits    bool
	usesWorkspace bool
}

func (d *directory) has(name string) bool { return slices.Contains(d.files, name) }

func (d *directory) isUnit() bool { return d.has(terragruntFile) || d.has(terragruntFile+".json") }

func walk(fsys fs.FS) (*repository, error) {
	repo := &repository{fsys: fsys, byPath: map[string]*directory{}}
	if err := repo.enter("."); err != nil {
		return nil, err
	}
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, dir := range repo.dirs {
		if slices.ContainsFunc(dir.files, module.IsCode) {
			readers.Go(func() error {
				dir.code, dir.err = module.Read(fsys, dir.path, "")
				return nil
			})
		}
	}
	return repo, readers.Wait()
}

func (r *repository) enter(name string) error {
	dir := &directory{path: name}
	entries, err := fs.ReadDir(r.fsys, name)
	if err != nil && name == "." {
		return err
	}
	dir.err = err
	for _, entry := range entries {
		switch {
		case entry.Name() == ".git" && name != ".": // Another repository's checkout.
			return nil
		case !entry.IsDir():
			dir.files = append(dir.files, entry.Name())
		case !downloaded(entry.Name()):
			dir.folders = append(dir.folders, entry.Name())
		}
	}
	r.dirs, r.byPath[name] = append(r.dirs, dir), dir
	for _, folder := range dir.folders {
		if err := r.enter(path.Join(name, folder)); err != nil {
			return err
		}
	}
	return nil
}

// downloaded reports whether a folder holds what tools fetch or generate.
func downloaded(name string) bool {
	return slices.Contains([]string{".git", ".terraform", "node_modules", ".venv", ".external_modules"}, name) ||
		strings.HasPrefix(name, ".terragrunt-")
}

// read returns a small file's content, or none: what cannot be read is no evidence.
func (r *repository) read(dir *directory, name string) []byte {
	file, err := r.fsys.Open(path.Join(dir.path, name))
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := hclfile.ReadUpTo(file, hclfile.MaxSize)
	return content
}

// above lists the directories that hold dir, nearest first.
func (r *repository) above(dir *directory) (parents []*directory) {
	for name := dir.path; name != "."; {
		name = path.Dir(name)
		parents = append(parents, r.byPath[name])
	}
	return parents
}

// link tells each directory what the others make of it.
func (r *repository) link() {
	for _, dir := range r.dirs {
		if dir.has(manifest.FileName) {
			dir.managed = true
			// A broken manifest is for `validate` to report.
			specs, _ := manifest.Parse("", dir.path, r.read(dir, manifest.FileName), manifest.Defaults{})
			for _, spec := range specs {
				if used := r.byPath[spec.Module]; used != nil {
					used.managed = true
				}
			}
		}
		if dir.isUnit() {
			r.linkUnit(dir)
		}
		// A test or an example may well call a real root module.
		if dir.code != nil && r.fixtureFolder(dir) == "" {
			for _, called := range r.calls(dir) {
				if called.caller == "" {
					called.caller = dir.path
				}
			}
		}
		dir.usesWorkspace = r.reachesWorkspace(dir, map[*directory]bool{})
	}
}

func (r *repository) calls(dir *directory) (called []*directory) {
	for _, call := range dir.code.Calls {
		if target := r.byPath[path.Join(dir.path, call.Source)]; call.Local() && target != nil && target != dir {
			called = append(called, target)
		}
	}
	return called
}

func (r *repository) reachesWorkspace(dir *directory, seen map[*directory]bool) bool {
	if dir.code == nil || seen[dir] {
		return false
	}
	seen[dir] = true
	return dir.code.UsesWorkspace || slices.ContainsFunc(r.calls(dir), func(called *directory) bool { return r.reachesWorkspace(called, seen) })
}
