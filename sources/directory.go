package sources

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"driftless/internal/stack"
	"driftless/sources/gitrepo"
	"driftless/sources/inputs"
	"driftless/sources/tree"
)

// directory is the origin of a source that is a plain directory.
type directory struct {
	path string
	// resolved is where path led when last was made.
	resolved string
	last     *gitrepo.Commit
	// scanned may be newer than last's tree: files can be touched and not changed.
	scanned *tree.Dir
}

func openDirectory(dir, cacheDir string) (*directory, error) {
	path, err := filepath.Abs(dir)
	if err == nil && (path == "/" || tree.Within(cacheDir, path)) {
		err = fmt.Errorf("%s holds the daemon's own files; move data_dir out of it", path)
	}
	return &directory{path: path}, err
}

func (d *directory) head(context.Context, bool) (*gitrepo.Commit, error) {
	resolved, err := filepath.EvalSymlinks(d.path)
	if err != nil {
		return nil, err
	}
	root, err := tree.Scan(resolved, d.scanned)
	if err != nil {
		return nil, err
	}
	if d.scanned = root; resolved != d.resolved || d.last.Tree.Hash != root.Hash {
		d.resolved, d.last = resolved, &gitrepo.Commit{Hash: root.Hash.String(), Tree: root}
	}
	return d.last, nil
}

func (d *directory) other(context.Context, string, string) (*gitrepo.Commit, error) {
	return nil, errors.New("a directory has no other branches")
}

func (d *directory) watch(ctx context.Context, changed func()) error {
	return tree.Watch(ctx, d.path, changed)
}

func (d *directory) describe() (url, ref string) { return d.path, "" }

// ReadDir reads a checkout as it is, for a single look, with this source's name, paths and defaults.
// It fetches no remote root module, and its stacks' digests mean nothing.
func (c Config) ReadDir(root string) (*Revision, error) {
	files, err := tree.Survey(root)
	if err != nil {
		return nil, err
	}
	return reader{c, inputs.NewFinder()}.read(files, nil, noRemotes)
}

func noRemotes([]stack.RemoteModule) map[stack.RemoteModule]*tree.Dir { return nil }
