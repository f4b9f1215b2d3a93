package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var built struct {
	once sync.Once
	err  error
}

// Binary returns the driftless program: $DRIFTLESS_TEST_BINARY, or else one built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("DRIFTLESS_TEST_BINARY"); path != "" {
		return path
	}
	root := Root(t)
	path := filepath.Join(root, "bin", "test", "driftless")
	built.once.Do(func() { built.err = build(root, path) })
	Check(t, built.err)
	return path
}

// build takes turns with the tests of other packages, which then find nothing left to link.
func build(root, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-o", path, "./cmd/driftless")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build driftless: %w\n%s", err, output)
	}
	return nil
}
