// Package e2e tests the built program from outside, on real engines, git and servers.
package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

type files = map[string]string

// world stands for a cloud: it has a line for each thing that was really created or destroyed,
// whatever the state says.
type world struct {
	t    *testing.T
	path string
}

func newWorld(t *testing.T) world {
	return world{t: t, path: filepath.Join(t.TempDir(), "events")}
}

// thing declares a resource that tells the world of its creation and its destruction.
func (w world) thing(name string, body ...string) string {
	return fmt.Sprintf(`
resource "terraform_data" %[1]q {
  provisioner "local-exec" { command = "echo create %[1]s >> '%[2]s'" }
  provisioner "local-exec" {
    when    = destroy
    command = "echo destroy %[1]s >> '%[2]s'"
  }
  %[3]s
}
`, name, w.path, strings.Join(body, "\n  "))
}

const protect = "lifecycle { prevent_destroy = true }"

// expect ends the test unless just these events have happened, in any order.
func (w world) expect(want ...string) {
	w.t.Helper()
	slices.Sort(want)
	if got := slices.Sorted(slices.Values(w.events())); !slices.Equal(got, want) {
		w.t.Fatalf("the world saw %q, want %q", got, want)
	}
}

func (w world) events() []string {
	data, _ := os.ReadFile(w.path) // Nothing has happened yet.
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

// converged starts a daemon on a new repository, and applies all of it.
func converged(t *testing.T, engine stack.Engine, content files) (*rig.Repo, *rig.Daemon) {
	t.Helper()
	repo := rig.NewRepo(t)
	repo.Push(content)
	d := rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply}.Start(t)
	d.Converge()
	return repo, d
}

// syncTo syncs a stack, and expects a status whose message has each of the words.
func syncTo(t *testing.T, d *rig.Daemon, id stack.ID, status stack.Status, reason stack.Reason, words ...string) rig.Stack {
	t.Helper()
	d.Sync(id)
	s := d.Expect(id, status, reason)
	mentions(t, s.Message, words...)
	return s
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("no %q in: %s", word, text)
		}
	}
}

// refused runs a command that has to fail, saying each of the words.
func refused(t *testing.T, d *rig.Daemon, args []string, words ...string) {
	t.Helper()
	result := d.Run(args...)
	if result.Code == 0 {
		t.Fatalf("%q succeeded: %s", args, result.Stdout)
	}
	mentions(t, result.Stdout+result.Stderr, words...)
}

func expectGone(t *testing.T, d *rig.Daemon, id stack.ID) {
	t.Helper()
	if s, found := d.Find(id); found {
		t.Fatalf("%s is still there: %+v", id, s)
	}
}

// localState is the path of a stack's state on the default backend.
func localState(d *rig.Daemon, id stack.ID) string {
	return filepath.Join(d.DataDir, "state", id.Slug(), "terraform.tfstate")
}
