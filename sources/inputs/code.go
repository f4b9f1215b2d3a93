package inputs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"driftless/internal/durable"
	"driftless/internal/module"
	"driftless/internal/stack"
	"driftless/sources/tree"
)

// code is the part of a module that bears on inputs.
type code struct {
	Empty bool `json:"empty,omitempty"`
	// ComputedCall is set if a module's source is computed, and so may be any directory that the code names.
	ComputedCall bool `json:"computed_call,omitempty"`
	// Calls holds the local ones.
	Calls           []module.Call             `json:"calls,omitempty"`
	ParentPaths     []string                  `json:"parent_paths,omitempty"`
	RootPaths       []string                  `json:"root_paths,omitempty"`
	RequiredVersion map[stack.Engine][]string `json:"required_version,omitempty"`
	err             error
}

func (f *Finder) code(repo *tree.Dir, dir tree.Node, engine stack.Engine) (*code, error) {
	return f.modules.get(codeKey(repo, dir, engine), func() (*code, error) {
		files := &tree.FS{Root: repo}
		read, err := module.Read(files, dir.Path, engine)
		if err != nil {
			return &code{err: err}, files.Err
		}
		f.unsaved.Add(1)
		computed := slices.ContainsFunc(read.Calls, func(c module.Call) bool { return c.Source == "" })
		return &code{
			Empty: len(read.Files) == 0, ComputedCall: computed, Calls: slices.DeleteFunc(read.Calls, func(c module.Call) bool { return !c.Local() }),
			ParentPaths: read.ParentPaths, RootPaths: read.RootPaths, RequiredVersion: read.RequiredVersion,
		}, nil
	})
}

// codeKey covers all that module.Read sees, and the directory's path, which its errors name.
func codeKey(repo *tree.Dir, dir tree.Node, engine stack.Engine) string {
	key := sha256.New()
	fmt.Fprintln(key, dir.Path, engine)
	for _, entry := range dir.Dir.Entries {
		if !module.IsCode(entry.Name) {
			continue
		}
		file, err := dir.Child(entry), error(nil)
		if entry.Kind == tree.Symlink {
			file, _, err = repo.Resolve(file.Path)
		}
		fmt.Fprintln(key, entry.Name, entry.Kind, file.Hash, err)
	}
	return hex.EncodeToString(key.Sum(nil)[:16])
}

// saved is the modules that a Finder has parsed. Parsing is most of what a restart would cost.
type saved struct {
	// Version names the program that parsed them: another may read code otherwise.
	Version string           `json:"version"`
	Modules map[string]*code `json:"modules"`
}

func programVersion() string {
	build, _ := debug.ReadBuildInfo()
	identity := fmt.Sprint(build)
	if path, err := os.Executable(); err == nil {
		if file, err := os.Stat(path); err == nil {
			identity += fmt.Sprint(file.Size(), file.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(identity)))
}

// Load takes in what Save wrote, if this same program did.
func (f *Finder) Load(path string) {
	file, err := durable.ReadJSON[saved](path)
	if err != nil || file.Version != f.program {
		return
	}
	for key, code := range file.Modules {
		if code != nil {
			f.modules.recent.Add(key, code)
		}
	}
}

// Save writes the parsed modules to a file, once enough are new to be worth it.
func (f *Finder) Save(path string) {
	const worthSaving = 50
	if f.unsaved.Load() < worthSaving || f.unsaved.Swap(0) == 0 {
		return
	}
	file := saved{Version: f.program, Modules: map[string]*code{}}
	for _, key := range f.modules.recent.Keys() {
		if code, found := f.modules.recent.Peek(key); found && code.err == nil {
			file.Modules[key] = code
		}
	}
	_ = durable.WriteJSON(path, file) // Without the file, the next start is only slower.
}
