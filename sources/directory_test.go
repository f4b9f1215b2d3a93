package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/sources/tree"
)

func TestDirectory(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "infra")
	source := open(t, Config{Dir: dir})
	says(t, fetchError(t, source), "no such file or directory")

	rig.WriteFiles(t, dir, stacks("a", "b"))
	first := fetch(t, source)
	rig.WriteFiles(t, dir, stacks("a", "a/.terraform/modules/x", ".git/x"))
	rig.Check(t, errors.Join(os.Mkdir(dir+"/a/empty", 0o755), syscall.Mkfifo(dir+"/a/pipe", 0o600)))
	equal(t, "same revision", fetch(t, source) == first, true)

	for _, content := range []string{"#" + code[1:], code + "\n", code[1:], ""} {
		rig.WriteFiles(t, dir, files{"a/main.tf": content})
		if err := first.WriteInputs(find(t, first, "a"), io.Discard); !errors.Is(err, tree.ErrChanged) {
			t.Errorf("after a change to %q: %v", content, err)
		}
		equal(t, "new content", archived(t, fetch(t, source), "a")["a/main.tf"], content)
		equal(t, "checkout", rig.ReadFile(t, source.Checkout()+"/a/main.tf"), content)
	}
	equal(t, "the untouched stack", archived(t, first, "b"), stacks("b"))

	rig.Check(t, os.RemoveAll(dir))
	says(t, fetchError(t, source), "no such file or directory")
	rig.Check(t, os.WriteFile(dir, nil, 0o600))
	says(t, fetchError(t, source), "not a directory")
	_, err := Open(Config{Dir: dir}, dir+"/data")
	says(t, err, "move data_dir")
}

// git-sync and deployment tools publish a directory by pointing a symlink at a new copy.
func TestADirectoryBehindASymlinkThatMoves(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	source := open(t, Config{Dir: top + "/current"})
	for _, name := range []string{"one", "two"} {
		rig.WriteFiles(t, filepath.Join(top, name), stacks("a"))
		rig.Check(t, errors.Join(os.Symlink(name, top+"/next"), os.Rename(top+"/next", top+"/current")))
		equal(t, "archive from "+name, archived(t, fetch(t, source), "a"), stacks("a"))
		rig.Check(t, os.RemoveAll(filepath.Join(top, name)))
	}
}

func TestWatch(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "infra")
	rig.WriteFiles(t, dir, stacks("a"))
	source := open(t, Config{Dir: dir})
	var calls atomic.Int32
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- source.Watch(ctx, func() {
			_, _ = source.Fetch(ctx) // The test sees what it leaves in the checkout.
			calls.Add(1)
		})
	}()
	await := func(name, content string) {
		rig.WriteFiles(t, dir, files{name: content})
		rig.Eventually(t, name+" to be seen", func() bool {
			seen, _ := os.ReadFile(filepath.Join(source.Checkout(), name))
			return string(seen) == content
		})
	}
	rig.Eventually(t, "the watch to begin", func() bool {
		rig.WriteFiles(t, dir, files{"a/probe": ""})
		time.Sleep(400 * time.Millisecond) // Files must rest before a change counts.
		return calls.Load() > 0
	})
	for i := range 100 {
		rig.WriteFiles(t, dir, files{fmt.Sprintf("new/%d/x", i): ""})
	}
	await("new/deep/er/x", "1")
	await("new/deep/er/x", "2")
	rig.Check(t, os.Rename(dir+"/new", dir+"/renamed"))
	await("renamed/deep/er/x", "3")
	await("renamed/deep/er/x", "4")
	rig.Check(t, os.Rename(dir, dir+".old"))
	await("b/x", "5")
	await("b/x", "6")
	if n := calls.Load(); n > 20 {
		t.Errorf("%d calls for six changes", n)
	}
	cancel()
	rig.Check(t, <-ended)
}
