// Package versions finds the engine binary that a stack's constraints ask for, installed or downloaded.
package versions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"driftless/internal/stack"
)

// Config says where engines are found.
type Config struct {
	Dirs      []string // Searched before PATH, with their direct subfolders.
	CacheDir  string   // Where downloads are kept.
	Download  bool
	Mirror    string // The base URL of a copy of the makers' sites.
	MirrorKey string // The armored key that signs its releases, if not the makers' own.
}

// Binary is an engine that can be run.
type Binary struct {
	Engine  stack.Engine
	Path    string
	Version string
}

// Finder finds engines. It is safe for concurrent use.
type Finder struct {
	cfg    Config
	mu     sync.Mutex
	probes map[string]*probe
}

// New returns a Finder. It reads nothing yet.
func New(cfg Config) *Finder { return &Finder{cfg: cfg, probes: map[string]*probe{}} }

// Default is OpenTofu if it is installed, else Terraform if that is. With neither, it is OpenTofu,
// provided that it may be downloaded.
func (f *Finder) Default() (stack.Engine, error) {
	for _, engine := range []stack.Engine{stack.Tofu, stack.Terraform} {
		if len(f.installed(engine)) > 0 {
			return engine, nil
		}
	}
	if f.mayDownload() {
		return stack.Tofu, nil
	}
	return "", errors.New("neither tofu nor terraform is installed; put one on PATH or in engine.dirs")
}

// Find returns an engine that meets every constraint: the preferred version if it is at hand, else
// the first at hand, else the newest release, downloaded. A constraint is written as in
// required_version, or is the content of a .terraform-version or .opentofu-version file.
func (f *Finder) Find(ctx context.Context, engine stack.Engine, constraints []string, prefer string) (Binary, error) {
	want, err := parseRequirement(engine, constraints)
	if err != nil {
		return Binary{}, err
	}
	binary, seen := f.choose(ctx, want, prefer)
	switch {
	case ctx.Err() != nil:
		return Binary{}, ctx.Err()
	case binary.Path != "":
		return binary, nil
	}
	missing := fmt.Sprintf("%s is not installed", want)
	if len(seen) > 0 {
		missing += " (found " + strings.Join(seen, "; ") + ")"
	}
	if !f.mayDownload() {
		return Binary{}, fmt.Errorf("%s; put it on PATH or in engine.dirs, or set engine.download = true", missing)
	}
	if binary, err = f.download(ctx, want); err != nil {
		return Binary{}, fmt.Errorf("%s, and its download failed: %w; put it on PATH or in engine.dirs, or set engine.mirror", missing, err)
	}
	return binary, nil
}

func (f *Finder) mayDownload() bool { return f.cfg.Download && f.cfg.CacheDir != "" }

// choose picks among the binaries at hand, and describes those that will not do.
func (f *Finder) choose(ctx context.Context, want requirement, prefer string) (first Binary, unfit []string) {
	for _, path := range append(f.installed(want.engine), f.downloaded(want.engine)...) {
		found, err := f.versionOf(ctx, path)
		switch {
		case err != nil:
			unfit = append(unfit, fmt.Sprintf("%s, which does not tell its version: %v", path, err))
		case found.Core().LessThan(want.oldest):
			unfit = append(unfit, fmt.Sprintf("%s at %s, but driftless needs %s or later", found, path, want.oldest))
		case !want.allows(found):
			unfit = append(unfit, fmt.Sprintf("%s at %s", found, path))
		case prefer == "" || prefer == found.String():
			return Binary{want.engine, path, found.String()}, nil
		case first.Path == "":
			first = Binary{want.engine, path, found.String()}
		}
	}
	return first, unfit
}
