package config_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"driftless/daemon/config"
)

// watch returns what waits for the next reload, and gives its data directory or "error".
func watch(t *testing.T, cfg *config.Config) func(want string) {
	reloads, done := make(chan string, 100), make(chan error)
	go func() {
		done <- config.Watch(t.Context(), cfg, func() {
			if next, err := config.Load(cfg.Path); err != nil {
				reloads <- "error"
			} else {
				reloads <- next.DataDir
			}
		})
	}()
	t.Cleanup(func() { must(t, <-done) })
	return func(want string) {
		t.Helper()
		select {
		case got := <-reloads:
			expect(t, want, got)
		case <-time.After(20 * time.Second): // Less than the recheck, so only an event can pass.
			t.Fatalf("no reload to %s", want)
		}
	}
}

func TestWatchFollowsEdits(t *testing.T) {
	t.Parallel()
	dir, other := t.TempDir(), t.TempDir()
	write(t, dir, "secrets/a", "/1")
	cfg := load(t, dir, `data_dir = file("secrets/a")`)
	write(t, dir, "secrets/a", "/before-the-watch")
	next := watch(t, cfg)
	next("/before-the-watch")

	must(t, os.Rename(write(t, dir, "secrets/a.tmp", "/replaced"), filepath.Join(dir, "secrets/a")))
	next("/replaced")

	write(t, dir, "unrelated", "")
	write(t, dir, "config.hcl", `data_dir = file("`+other+`/b")`)
	next("error")
	write(t, other, "b", "/appeared")
	next("/appeared")
}

func TestWatchSeesAConfigMapUpdate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	publish := func(version string) {
		write(t, dir, ".."+version+"/config.hcl", `data_dir = "/`+version+`"`)
		must(t, os.Symlink(".."+version, filepath.Join(dir, "..tmp")))
		must(t, os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data")))
	}
	publish("v1")
	must(t, os.Symlink("..data/config.hcl", filepath.Join(dir, "config.hcl")))
	cfg, err := config.Load(filepath.Join(dir, "config.hcl"))
	must(t, err)
	next := watch(t, cfg)
	for _, version := range []string{"v2", "v3", "v4"} {
		publish(version)
		next("/" + version)
	}
}
