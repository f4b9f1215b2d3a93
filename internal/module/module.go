// Package module reads one directory of Terraform code as an engine would, without running one.
package module

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"driftless/internal/digest"
	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// Module is what driftless needs to know of one directory of code.
type Module struct {
	// Files names the configuration files that were read, without their directory.
	Files   []string
	Backend *Backend
	Calls   []Call
	// RequiredVersion holds the constraints on each engine, for they number their versions apart.
	RequiredVersion map[stack.Engine][]string
	// Variables names the declared variables.
	Variables []string
	// Providers names the providers that have a provider block here.
	Providers []string
	// Resources holds the managed resources, with override files merged in.
	Resources []Resource
	// ParentPaths holds the literal paths that climb out of the directory, relative to it. Of a
	// path that is only partly literal, it holds the leading directories.
	ParentPaths []string
	// RootPaths holds those of ParentPaths that do not start at path.module. In a called module
	// the engine looks for them from the root module's directory.
	RootPaths []string
	// Encrypted is whether there is an OpenTofu encryption block.
	Encrypted bool
	// UsesWorkspace is whether the code reads terraform.workspace.
	UsesWorkspace bool
	// InitDigest changes when a change to this directory means that init must run again.
	InitDigest string
	// InitUsesVariables is whether the backend, the encryption or a module's source is computed,
	// so that a change to a variable's value calls for init too.
	InitUsesVariables bool
}

// Call is a module block. Source is empty if it is computed.
type Call struct{ Name, Source string }

// Local reports whether the called module is a directory of the same repository.
func (c Call) Local() bool {
	return strings.HasPrefix(c.Source, "./") || strings.HasPrefix(c.Source, "../")
}

// Resource is a resource block.
type Resource struct {
	Address stack.Address
	// Protected is whether prevent_destroy is true, or might be.
	Protected bool
}

// Read reads the configuration files in dir that the engine would. With no engine, it reads
// what either would.
func Read(fsys fs.FS, dir string, engine stack.Engine) (*Module, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && IsCode(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	var found, second *Module
	switch tofu, terraform := readBy(stack.Tofu, names), readBy(stack.Terraform, names); {
	case engine != "":
		found, err = readFiles(fsys, dir, readBy(engine, names), engine)
	case slices.Equal(tofu, terraform):
		found, err = readFiles(fsys, dir, tofu, stack.Tofu, stack.Terraform)
	default:
		if found, err = readFiles(fsys, dir, tofu, stack.Tofu); err == nil {
			if second, err = readFiles(fsys, dir, terraform, stack.Terraform); err == nil {
				found.add(second)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	found.sort()
	return found, nil
}

func readFiles(fsys fs.FS, dir string, names []string, engines ...stack.Engine) (*Module, error) {
	r := newReader(names)
	// Override files are merged in after all the others, in the order of their names.
	for _, override := range []bool{false, true} {
		for _, name := range names {
			if isOverride(name) != override {
				continue
			}
			file, err := parse(fsys, path.Join(dir, name))
			if err != nil {
				return nil, err
			}
			if err := r.read(file, override); err != nil {
				return nil, err
			}
		}
	}
	return r.finish(engines), nil
}

func parse(fsys fs.FS, name string) (*hcl.File, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := hclfile.ReadUpTo(file, hclfile.MaxCodeSize)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return hclfile.ParseCode(name, content)
}

// add makes m the union of itself and the other engine's reading of the same directory.
func (m *Module) add(other *Module) {
	m.Files = append(m.Files, other.Files...)
	m.Backend = cmp.Or(m.Backend, other.Backend)
	m.Calls = append(m.Calls, other.Calls...)
	maps.Copy(m.RequiredVersion, other.RequiredVersion)
	m.Variables = append(m.Variables, other.Variables...)
	m.Providers = append(m.Providers, other.Providers...)
	m.Resources = append(m.Resources, other.Resources...)
	m.ParentPaths = append(m.ParentPaths, other.ParentPaths...)
	m.RootPaths = append(m.RootPaths, other.RootPaths...)
	m.Encrypted = m.Encrypted || other.Encrypted
	m.UsesWorkspace = m.UsesWorkspace || other.UsesWorkspace
	m.InitUsesVariables = m.InitUsesVariables || other.InitUsesVariables
	m.InitDigest = digest.Of([]string{m.InitDigest, other.InitDigest})
}

// sort orders the lists and drops what is repeated. A resource that is listed twice is protected if either is.
func (m *Module) sort() {
	for _, list := range []*[]string{&m.Files, &m.Variables, &m.Providers, &m.ParentPaths, &m.RootPaths} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	slices.SortFunc(m.Calls, func(a, b Call) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source))
	})
	m.Calls = slices.Compact(m.Calls)

	protected := map[stack.Address]bool{}
	for _, resource := range m.Resources {
		protected[resource.Address] = protected[resource.Address] || resource.Protected
	}
	m.Resources = m.Resources[:0]
	for address, isProtected := range protected {
		m.Resources = append(m.Resources, Resource{address, isProtected})
	}
	slices.SortFunc(m.Resources, func(a, b Resource) int { return cmp.Compare(a.Address, b.Address) })
}
