package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"driftless/internal/digest"
	"driftless/internal/durable"
	"driftless/internal/module"
	"driftless/internal/stack"
	"driftless/planner/providers"
)

// codeFacts is what was read off one version of a stack's code.
type codeFacts struct {
	// Code identifies the version.
	Code string        `json:"code"`
	Root module.Module `json:"root"`
	// InitDigest digests what init reads in every local module, and InitFiles the other files that it reads.
	InitDigest string `json:"init_digest"`
	InitFiles  string `json:"init_files"`
	// CommittedLock is the lock file as git has it.
	CommittedLock string `json:"committed_lock"`

	// The rest covers remote modules too, and so is read after init.
	ModuleDirs []string               `json:"module_dirs"`
	Declared   map[stack.Address]bool `json:"declared"`
	// ProtectedIn maps each protected block to the directory that declares it.
	ProtectedIn map[stack.Address]string `json:"protected_in"`
}

// readCode reads the local modules, unless they are those last read. It reports whether it did.
func (s *session) readCode() (bool, error) {
	code := s.req.Digest + s.req.Spec.Module + string(s.req.Engine.Engine) + digest.Of(s.req.Spec.BackendFiles)
	generates := slices.ContainsFunc(s.req.Spec.Hooks, func(h stack.Hook) bool { return h.Point == stack.BeforeInit })
	if code == s.setup.Code && !generates {
		return false, nil
	}
	tree := os.DirFS(s.tree.Path("."))
	modules := map[string]*module.Module{}
	if err := readLocal(tree, s.req.Spec.Module, s.req.Engine.Engine, modules); err != nil {
		return false, err
	}
	facts := codeFacts{Code: code, Root: *modules[s.req.Spec.Module]}
	// With only our generated files beside it, the engine would plan to delete everything.
	if len(facts.Root.Files) == 0 {
		return false, fmt.Errorf("%s has no file that %s reads: add the code, or set module in the manifest", s.req.Spec.Module, s.req.Engine.Engine)
	}
	digests := map[string]string{}
	for dir, m := range modules {
		digests[dir] = m.InitDigest
	}
	facts.InitDigest = digest.Of(digests)

	var contents []string
	for _, name := range s.req.Spec.BackendFiles {
		content, err := fs.ReadFile(tree, name)
		if err != nil {
			return false, err
		}
		contents = append(contents, string(content))
	}
	if s.lockCommitted() {
		lock, err := s.tree.Input(s.req.Archive, s.inModule(providers.LockFile))
		if err != nil {
			return false, err
		}
		facts.CommittedLock = string(lock)
	}
	facts.InitFiles = digest.Of(append(contents, facts.CommittedLock))
	s.setup.codeFacts = facts
	return true, nil
}

func readLocal(tree fs.FS, dir string, engine stack.Engine, into map[string]*module.Module) error {
	if into[dir] != nil {
		return nil
	}
	m, err := module.Read(tree, dir, engine)
	if err != nil {
		return err
	}
	into[dir] = m
	for _, call := range m.Calls {
		if call.Local() {
			if err := readLocal(tree, path.Join(dir, call.Source), engine, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// readModules learns which resources every module declares, and which of them are protected.
// Neither plans nor states tell of prevent_destroy.
func (s *session) readModules() error {
	installed, err := durable.ReadJSON[struct {
		Modules []struct{ Key, Dir string }
	}](filepath.Join(s.req.DataDir(), "modules", "modules.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dirs := map[string]string{}
	for _, m := range installed.Modules {
		dirs[m.Key] = m.Dir
	}
	read := map[string]*module.Module{}
	s.setup.Declared, s.setup.ProtectedIn = map[stack.Address]bool{}, map[stack.Address]string{}

	// The list keeps modules that are no longer called, so the calls are followed instead.
	var visit func(key, prefix string) error
	visit = func(key, prefix string) (err error) {
		dir := cmp.Or(dirs[key], ".")
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.dir, dir)
		}
		if read[dir] == nil {
			if read[dir], err = module.Read(os.DirFS(dir), ".", s.req.Engine.Engine); err != nil {
				return fmt.Errorf("read the protections of module %s: %w", key, err)
			}
		}
		for _, resource := range read[dir].Resources {
			block := stack.Address(prefix) + resource.Address
			if s.setup.Declared[block] = resource.Protected; resource.Protected {
				s.setup.ProtectedIn[block] = dir
			}
		}
		for _, call := range read[dir].Calls {
			inner := strings.TrimPrefix(key+"."+call.Name, ".")
			if dirs[inner] == "" {
				return fmt.Errorf("init did not install module %s", inner)
			}
			if err := visit(inner, prefix+"module."+call.Name+"."); err != nil {
				return err
			}
		}
		return nil
	}
	err = visit("", "")
	s.setup.ModuleDirs = slices.Sorted(maps.Keys(read))
	return err
}
