package sources

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

type files = map[string]string

const code = `resource "terraform_data" "x" {}` + "\n"

func call(source string) string { return "module \"m\" {\n  source = \"" + source + "\"\n}\n" }

func local(expression string) string { return "locals {\n  x = " + expression + "\n}\n" }

// stacks gives each directory a manifest and some code.
func stacks(dirs ...string) files {
	all := files{}
	for _, dir := range dirs {
		all[dir+"/driftless.hcl"], all[dir+"/main.tf"] = "", code
	}
	return all
}

// repoWith commits the files, in order. Content that starts with "-> " makes a symlink.
func repoWith(t testing.TB, sets ...files) *rig.Repo {
	t.Helper()
	repo := rig.NewRepo(t)
	for _, set := range sets {
		write(t, repo.Dir, set)
	}
	repo.Commit("First")
	return repo
}

func write(t testing.TB, dir string, set files) {
	t.Helper()
	for name, content := range set {
		place := filepath.Join(dir, name)
		rig.Check(t, os.RemoveAll(place))
		if target, link := strings.CutPrefix(content, "-> "); link {
			rig.Check(t, errors.Join(os.MkdirAll(filepath.Dir(place), 0o755), os.Symlink(target, place)))
		} else {
			rig.WriteFiles(t, dir, files{name: content})
		}
	}
}

func openIn(t testing.TB, cfg Config, cache string) *Source {
	t.Helper()
	cfg.Name = "infra"
	source, err := Open(cfg, cache)
	rig.Check(t, err)
	return source
}

func open(t testing.TB, cfg Config) *Source {
	t.Helper()
	return openIn(t, cfg, t.TempDir())
}

func fetch(t testing.TB, source *Source) *Revision {
	t.Helper()
	revision, err := source.Fetch(t.Context())
	rig.Check(t, err)
	return revision
}

func fetchError(t testing.TB, source *Source) error {
	t.Helper()
	revision, err := source.Fetch(t.Context())
	if revision != nil {
		t.Fatalf("fetched %s, want an error", revision.Commit)
	}
	return err
}

func find(t testing.TB, r *Revision, name string) Stack {
	t.Helper()
	for _, s := range r.Stacks {
		if s.Spec.ID == stack.ID("infra/"+name) {
			return s
		}
	}
	t.Fatalf("no stack %s; broken: %v", name, r.Broken)
	return Stack{}
}

// changed names the stacks whose digest differs between two revisions.
func changed(before, after *Revision) (ids []stack.ID) {
	digests := map[stack.ID]string{}
	for _, s := range before.Stacks {
		digests[s.Spec.ID] = s.Digest
	}
	for _, s := range after.Stacks {
		if digests[s.Spec.ID] != s.Digest {
			ids = append(ids, s.Spec.ID)
		}
	}
	return ids
}

// archived gives what WriteInputs writes, in the form that write takes.
func archived(t testing.TB, r *Revision, name string) files {
	t.Helper()
	var archive bytes.Buffer
	rig.Check(t, r.WriteInputs(find(t, r, name), &archive))
	all := files{}
	for entries := tar.NewReader(&archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		rig.Check(t, err)
		content, err := io.ReadAll(entries)
		rig.Check(t, err)
		all[header.Name] = string(content)
		if header.Typeflag == tar.TypeSymlink {
			all[header.Name] = "-> " + header.Linkname
		} else if script := bytes.HasPrefix(content, []byte("#!")); script != (header.Mode == 0o755) {
			t.Errorf("%s has mode %o", header.Name, header.Mode)
		}
	}
}

func onDisk(t testing.TB, dir string) files {
	t.Helper()
	all := files{}
	rig.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(filepath.Join(dir, name))
			all[name] = "-> " + target
			return err
		case !entry.IsDir():
			all[name] = rig.ReadFile(t, filepath.Join(dir, name))
		}
		return nil
	}))
	return all
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func says(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one that says %q", err, part)
		}
	}
}
