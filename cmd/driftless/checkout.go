package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"driftless/daemon/config"
	"driftless/sources"
	"driftless/sources/tree"
)

// checkout is a working copy, read as the daemon would read a commit of it.
type checkout struct {
	*sources.Revision
	root string
	// source is what --config says of this repository, or nil.
	source *config.Source
}

// checkoutReader reads the checkout for the commands that need no daemon.
type checkoutReader struct {
	app        *app
	sourceName string
}

func (r *checkoutReader) withFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&r.sourceName, "source", "", "with --config, the `name` of the source whose paths and defaults apply")
	return r.app.withJSON(cmd)
}

// read returns the checkout that holds dir, and dir's place in it.
func (r *checkoutReader) read(dir string) (_ *checkout, place string, err error) {
	c := &checkout{}
	if dir, err = realPath(dir); err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if c.root = gitRoot(dir); c.root == "" {
		// Outside git, the best guess at the top is where the user stands.
		if c.root, err = realPath("."); err != nil || !tree.Within(dir, c.root) {
			c.root = dir
		}
	}
	if c.source, err = r.source(c.root); err != nil {
		return nil, "", err
	}
	var settings sources.Config
	if c.source != nil {
		settings = sources.Config{Paths: c.source.Paths, Defaults: c.source.Defaults}
	}
	if c.Revision, err = settings.ReadDir(c.root); err != nil {
		return nil, "", err
	}
	place, err = filepath.Rel(c.root, dir)
	return c, place, err
}

// source picks the one that is named, the only one, or the one whose path is the checkout.
func (r *checkoutReader) source(root string) (*config.Source, error) {
	if r.app.configPath == "" {
		if r.sourceName != "" {
			return nil, fmt.Errorf("--source %s needs --config", r.sourceName)
		}
		return nil, nil
	}
	cfg, err := config.Load(r.app.configPath)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(cfg.Sources, func(s config.Source) bool {
		if r.sourceName != "" {
			return s.Name == r.sourceName
		}
		local, _ := realPath(s.Dir + s.URL) // A remote's URL is no path.
		return len(cfg.Sources) == 1 || local == root
	})
	switch {
	case at >= 0:
		return &cfg.Sources[at], nil
	case r.sourceName != "":
		return nil, fmt.Errorf("%s has no source %q", r.app.configPath, r.sourceName)
	case len(cfg.Sources) > 1:
		r.app.err.printf("No source's paths, defaults or credentials are applied; choose one with --source.\n")
	}
	return nil, nil
}

func realPath(name string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(name) {
		name = here + "/" + name // Join would cancel a ".." against a symlink in the shell's idea of here.
	}
	return filepath.EvalSymlinks(name)
}

// gitRoot is the top of the git checkout that holds dir, or empty.
func gitRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// printLines writes a list for a script: a line each, or JSON under the key.
func printLines[T ~string](a *app, key string, lines []T) error {
	if a.json {
		return a.printJSON(map[string][]T{key: append([]T{}, lines...)})
	}
	for _, line := range lines {
		a.out.printf("%s\n", clean(line))
	}
	return nil
}
