package versions

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-version"

	"driftless/internal/stack"
)

const probeTimeout = 30 * time.Second

// installed lists the engine's binaries in the configured folders, then on PATH.
func (f *Finder) installed(engine stack.Engine) []string {
	var dirs []string
	for _, dir := range f.cfg.Dirs {
		if dir, err := filepath.Abs(dir); err == nil {
			dirs = append(append(dirs, dir), subfolders(dir)...)
		}
	}
	// A relative entry of PATH would mean a stack's own directory.
	onPath := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return executables(append(dirs, onPath...), engine)
}

// downloaded lists the binaries that earlier calls fetched.
func (f *Finder) downloaded(engine stack.Engine) []string {
	if f.cfg.CacheDir == "" {
		return nil
	}
	return executables(subfolders(filepath.Join(f.cfg.CacheDir, string(engine))), engine)
}

// subfolders lists a folder's entries, those named for a version first and newest first.
func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir) // A missing folder holds no engine.
	var named version.Collection
	var others []string
	for _, entry := range entries {
		if v, err := version.NewVersion(entry.Name()); err == nil {
			named = append(named, v)
		} else if !entry.Type().IsRegular() {
			others = append(others, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortFunc(named, func(a, b *version.Version) int { return b.Compare(a) })
	var dirs []string
	for _, v := range named {
		dirs = append(dirs, filepath.Join(dir, v.Original()))
	}
	return append(dirs, others...)
}

func executables(dirs []string, engine stack.Engine) []string {
	var paths []string
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, string(engine))); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// probe is what one binary said, and which file it was then.
type probe struct {
	mu      sync.Mutex
	file    os.FileInfo
	version *version.Version
}

// versionOf asks a binary for its version, once for as long as the file stays the same.
func (f *Finder) versionOf(ctx context.Context, path string) (*version.Version, error) {
	f.mu.Lock()
	known := f.probes[path]
	if known == nil {
		known = &probe{}
		f.probes[path] = known
	}
	f.mu.Unlock()

	known.mu.Lock()
	defer known.mu.Unlock()
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if was := known.file; was != nil && os.SameFile(was, file) && was.Size() == file.Size() && was.ModTime().Equal(file.ModTime()) {
		return known.version, nil
	}
	found, err := askVersion(ctx, path)
	if err == nil {
		known.file, known.version = file, found
	}
	return found, err
}

func askVersion(ctx context.Context, path string) (*version.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "version", "-json")
	cmd.Dir = filepath.Dir(path) // Away from any lock file, which the engine would read.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + os.DevNull}
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var answer struct {
		Version string `json:"terraform_version"`
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return nil, err
	}
	return version.NewVersion(answer.Version)
}
