// Package rig gives tests real parts: both engines, git, an AWS API, a forge, a Kubernetes API and
// the built daemon. Each part listens on loopback only, and ends with its test.
package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"driftless/internal/stack"
)

// packageDir is read before any test can change directory.
var packageDir, errPackageDir = os.Getwd()

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	Check(t, errPackageDir)
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod at or above %s", packageDir)
	return ""
}

// Tool returns the path of a pinned tool, or else of one that the system's packages provide.
func Tool(t testing.TB, name string) string {
	t.Helper()
	pinned := filepath.Join(Root(t), ".tools", "env", "bin", name)
	for _, candidate := range []string{pinned, name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; run `make tools`", name)
	return ""
}

// EngineDir returns a directory that holds the pinned tofu and terraform, and nothing else.
func EngineDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for _, engine := range Engines() {
		Check(t, os.Symlink(installed(t, "env/bin/"+string(engine)), filepath.Join(dir, string(engine))))
	}
	return dir
}

// OldestEngineDir returns a directory that holds the oldest supported tofu and terraform.
func OldestEngineDir(t testing.TB) string {
	t.Helper()
	return installed(t, "oldest/bin")
}

// Mirror returns a filesystem mirror of the pinned providers, for either engine.
func Mirror(t testing.TB) string {
	t.Helper()
	return installed(t, "mirror")
}

// Engines lists both engines.
func Engines() []stack.Engine { return []stack.Engine{stack.Tofu, stack.Terraform} }

// EachEngine runs the test once for each engine, as parallel subtests.
func EachEngine(t *testing.T, test func(t *testing.T, engine stack.Engine)) {
	t.Helper()
	for _, engine := range Engines() {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}

func installed(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(filepath.Join(Root(t), ".tools", name))
	if err != nil {
		t.Fatalf("%v; run `make tools`", err)
	}
	return path
}
