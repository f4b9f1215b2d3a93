package inputs

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"driftless/internal/hclfile"
	"driftless/internal/module"
	"driftless/internal/stack"
	"driftless/sources/tree"
)

// maxModuleDepth bounds a chain of local module calls.
const maxModuleDepth = 64

func (s *search) rootModule(varFiles []tree.Node) {
	dir := s.resolve(s.spec.Module)
	if dir.Dir == nil {
		s.fail(fmt.Errorf("%s: module: there is no directory %s", s.manifestPath(), s.spec.Module))
		return
	}
	if code := s.module(dir, nil); code != nil {
		s.set.RequiredVersion = code.RequiredVersion
		if code.Empty {
			s.fail(fmt.Errorf("%s: %s holds no code that the engine would read; add some, or set module", s.manifestPath(), s.spec.Module))
		}
	}
	s.variables(dir, varFiles)
	if s.computedCall {
		s.candidates(dir.Path)
	}
	s.versionFiles(dir.Path)
}

// module takes a module and all that it calls. The callers start with the root module.
func (s *search) module(dir tree.Node, callers []string) *code {
	s.take(dir, own)
	code, err := s.code(s.repo, dir, s.spec.Engine)
	if !s.read(err) {
		return nil
	}
	s.fail(code.err)
	chain := append(callers, dir.Path)
	s.literals(dir.Path, code.ParentPaths)
	s.literals(chain[0], code.RootPaths)
	for _, call := range code.Calls {
		s.call(call, chain)
	}
	s.computedCall = s.computedCall || code.ComputedCall
	return code
}

// candidates reads as a module each directory of code among the inputs, for a computed source may
// name any of them, and what that one calls or reads is an input too. One that is broken is no
// fault: it may never be called.
func (s *search) candidates(rootModule string) {
	walked := map[string]bool{}
	var walk func(tree.Node)
	walk = func(dir tree.Node) {
		if dir.Dir == nil || walked[dir.Path] {
			return
		}
		walked[dir.Path] = true
		if !IsStack(dir.Dir) && !s.modules[dir.Path] && slices.ContainsFunc(dir.Dir.Entries, func(e tree.Entry) bool { return module.IsCode(e.Name) }) {
			s.modules[dir.Path] = true
			s.module(dir, []string{rootModule})
		}
		for _, entry := range dir.Dir.Entries {
			if entry.Dir != nil && !IsStack(entry.Dir) {
				walk(dir.Child(entry))
			}
		}
	}
	fault := s.set.Err
	for known := 0; known < len(s.taken); {
		known = len(s.taken)
		for _, r := range slices.Collect(maps.Keys(s.taken)) {
			walk(s.repo.At(r.path))
		}
	}
	s.set.Err = fault
}

func (s *search) call(call module.Call, chain []string) {
	from := chain[len(chain)-1]
	fail := func(format string, args ...any) {
		s.fail(fmt.Errorf("%s: module %q: %s", from, call.Name, fmt.Sprintf(format, args...)))
	}
	// The engines join the source to the caller's real directory first, and only then follow symlinks.
	name := path.Join(from, call.Source)
	if tree.Leaves(name) || tree.Within(from, stack.RemoteRoot) && !tree.Within(name, stack.RemoteRoot) {
		fail("the source %q leaves the repository", call.Source)
		return
	}
	switch dir := s.resolve(name); {
	case dir.Dir == nil:
		if !slices.ContainsFunc(s.spec.Hooks, func(h stack.Hook) bool { return h.Point == stack.BeforeInit }) { // Such a hook may make it.
			fail("there is no directory %s", name)
		}
	case slices.Contains(chain, dir.Path):
		fail("the modules call each other without end: %s -> %s", strings.Join(chain, " -> "), dir.Path)
	case len(chain) > maxModuleDepth:
		fail("modules are nested deeper than the limit of %d", maxModuleDepth)
	case !s.modules[dir.Path]:
		s.modules[dir.Path] = true
		s.module(dir, chain)
	}
}

// variables takes the paths in the values that the engine is given. It runs in the root module's directory.
func (s *search) variables(dir tree.Node, varFiles []tree.Node) {
	for _, entry := range dir.Dir.Entries {
		if module.IsAutoVarFile(entry.Name) {
			varFiles = append(varFiles, s.resolve(dir.Child(entry).Path))
		}
	}
	for _, file := range varFiles {
		if !file.Regular() {
			continue
		}
		if paths, err := s.pathsIn(file); s.read(err) {
			s.literals(dir.Path, paths)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.spec.Variables)) {
		if source := s.spec.Variables[name].Source; strings.Contains(source, "..") {
			s.literals(dir.Path, module.PathsInValues(name, []byte("value = (\n"+source+"\n)")))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.spec.Env)) {
		s.literals(dir.Path, module.PathsInText(s.spec.Env[name]))
	}
}

// hooks takes the paths in hooks' commands, which run in the manifest's directory.
func (s *search) hooks() {
	for _, hook := range s.spec.Hooks {
		for _, word := range hook.Command {
			s.literals(s.spec.Dir, module.PathsInText(word))
		}
	}
}

// versionFiles looks at and above the root module. From a remote one it goes on at the manifest.
func (s *search) versionFiles(moduleDir string) {
	var dirs []string
	for dir := moduleDir; ; dir = path.Dir(dir) {
		if dirs = append(dirs, dir); dir == stack.RemoteRoot && s.spec.Remote != nil {
			dir = s.spec.Dir
			dirs = append(dirs, dir)
		}
		if dir == "." {
			break
		}
	}
	s.versionFile(stack.Tofu, ".opentofu-version", dirs)
	s.versionFile(stack.Terraform, ".terraform-version", dirs)
}

func (s *search) versionFile(engine stack.Engine, name string, dirs []string) {
	for _, dir := range dirs {
		file := s.resolve(path.Join(dir, name))
		if !file.Regular() {
			continue
		}
		s.take(file, whole)
		content, err := file.Head(hclfile.MaxSize)
		if s.read(err) {
			if s.set.VersionFiles == nil {
				s.set.VersionFiles = map[stack.Engine]string{}
			}
			s.set.VersionFiles[engine] = firstSetting(content)
		}
		return
	}
}

// firstSetting is the first line that is more than a comment, which tfenv allows.
func firstSetting(content []byte) string {
	for line := range strings.Lines(string(hclfile.CleanLines(content))) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			return line
		}
	}
	return ""
}
