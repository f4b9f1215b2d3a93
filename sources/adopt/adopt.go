// Package adopt finds the root modules of an existing repository, and writes their first manifests.
package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// Kind is what a directory of code was taken for.
type Kind string

// The kinds. Only a Root gets a manifest.
const (
	// Root has a backend, and no manifest yet.
	Root Kind = "root"
	// Managed has a manifest, or is the module of one.
	Managed Kind = "managed"
	// NoBackend looks like a root module, but does not say where its state is.
	NoBackend Kind = "no_backend"
	// Skipped has a backend, but looks like a module, a template or a fixture.
	Skipped    Kind = "skipped"
	Terragrunt Kind = "terragrunt"
	Unreadable Kind = "unreadable"
)

// Finding is a directory that a person should know of. Plain modules and fixtures give none.
type Finding struct {
	Dir  string `json:"dir"`
	Kind Kind   `json:"kind"`
	// Reason says why the directory is Skipped or Unreadable.
	Reason string `json:"reason"`
	// Engine is empty if nothing tells.
	Engine   stack.Engine `json:"engine"`
	Backend  string       `json:"backend"`
	Warnings []string     `json:"warnings"`
}

// Survey says what each directory of code is, in the order of a walk. It changes nothing.
func Survey(fsys fs.FS) ([]Finding, error) {
	repo, err := walk(fsys)
	if err != nil {
		return nil, err
	}
	repo.link()
	usual := repo.usualEngine()
	findings := []Finding{}
	for _, dir := range repo.dirs {
		found := Finding{Dir: dir.path, Warnings: []string{}}
		if found.Kind, found.Reason = repo.classify(dir); found.Kind == "" {
			continue
		}
		if found.Kind == Root {
			if found.Engine = repo.engineOf(dir); found.Engine == "" {
				found.Engine = usual
			}
			found.Backend, found.Warnings = dir.code.Backend.Type, warnings(dir)
		}
		findings = append(findings, found)
	}
	return findings, nil
}

// Manifest is the first manifest of a root module.
func (f Finding) Manifest() string {
	text := "# Every plan waits for approval. Remove this line once the first plan is as you expect.\napply = \"manual\"\n"
	if f.Engine != "" {
		text = fmt.Sprintf("engine = %q\n\n%s", f.Engine, text)
	}
	return text
}

// Write gives each Root its manifest. It never replaces a file.
func Write(root *os.Root, findings []Finding) error {
	for _, found := range findings {
		if found.Kind != Root {
			continue
		}
		file, err := root.OpenFile(path.Join(found.Dir, manifest.FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(found.Manifest())
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
