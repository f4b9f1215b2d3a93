package worktree

import (
	"archive/tar"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"driftless/internal/rig"
)

func archiveOf(t *testing.T, files map[string]string) string {
	source := fstest.MapFS{}
	for name, content := range files {
		source[name] = &fstest.MapFile{Data: []byte(content)}
	}
	file, err := os.CreateTemp(t.TempDir(), "")
	rig.Check(t, err)
	defer file.Close()
	w := tar.NewWriter(file)
	rig.Check(t, w.AddFS(source))
	rig.Check(t, w.Close())
	return file.Name()
}

func contents(t *testing.T, tree *Tree) map[string]string {
	found := map[string]string{}
	rig.Check(t, fs.WalkDir(os.DirFS(tree.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = rig.ReadFile(t, tree.Path(name))
		}
		return err
	}))
	return found
}

func TestTreeHoldsItsInputsAndWhatRunsWrote(t *testing.T) {
	rig.Property(t, func(r *rapid.T) {
		home := t.TempDir()
		for round := range 3 {
			// "a" is a file in some versions and a folder in others.
			inputs := rapid.MapOf(rapid.SampledFrom([]string{"a", "a/b", "a/c/d", "e"}), rapid.SampledFrom([]string{"1", "2"})).Draw(r, "inputs")
			if _, isFile := inputs["a"]; isFile {
				delete(inputs, "a/b")
				delete(inputs, "a/c/d")
			}
			tree, err := Open(home)
			rig.Check(t, err)
			rig.Check(t, tree.Sync(archiveOf(t, inputs), fmt.Sprint(inputs)))
			want := maps.Clone(inputs)
			if round > 0 {
				want["build/x"] = "built"
			}
			if got := contents(t, tree); !maps.Equal(got, want) {
				r.Fatalf("the tree holds %v, want %v", got, want)
			}
			rig.WriteFiles(t, tree.dir, map[string]string{"build/x": "built"})
			for name := range inputs {
				rig.WriteFiles(t, tree.dir, map[string]string{name: "3"})
			}
		}
	})
}

func TestLoanOfAKilledRunIsTakenBack(t *testing.T) {
	tree, err := Open(t.TempDir())
	rig.Check(t, err)
	checkout := t.TempDir()
	rig.WriteFiles(t, checkout, map[string]string{"docs/a": "shared", "own": "shared"})
	loan, err := tree.Borrow()
	rig.Check(t, err)
	rig.Check(t, loan.Link(checkout, []string{"docs", "own"}))
	rig.Check(t, loan.Write(tree.Path("secret.tfvars"), []byte("secret")))
	if got := rig.ReadFile(t, tree.Path("docs/a")); got != "shared" {
		t.Fatalf("the link leads to %q", got)
	}
	rig.Check(t, os.Remove(tree.Path("own")))
	rig.WriteFiles(t, tree.dir, map[string]string{"own": "the run's"})

	_, err = tree.Borrow()
	rig.Check(t, err)
	if got := contents(t, tree); !maps.Equal(got, map[string]string{"own": "the run's"}) || !rig.Exists(filepath.Join(checkout, "docs/a")) {
		t.Fatalf("the tree holds %v", got)
	}
}
