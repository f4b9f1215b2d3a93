package sources

import (
	"os"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
)

func TestAFetchUndoesWhatRunsWroteInTheCheckout(t *testing.T) {
	t.Parallel()
	repo, cache := repoWith(t, stacks("a"), files{"lib/deep/x": "x", "lib/y": "y"}), t.TempDir()
	source := openIn(t, Config{URL: repo.Dir}, cache)
	at := func(name string) string { return filepath.Join(source.Checkout(), name) }
	writes := map[string]func(){
		"a new file":       func() { write(t, at("."), files{"lib/deep/new": "stray"}) },
		"a new folder":     func() { write(t, at("."), files{"lib/build/x.zip": "stray"}) },
		"a replaced file":  func() { write(t, at("."), files{"lib/y": "stray"}) },
		"a removed folder": func() { rig.Check(t, os.RemoveAll(at("lib/deep"))) },
	}
	fetch(t, source)
	info, err := os.Stat(at("lib/y"))
	rig.Check(t, err)
	equal(t, "a file's mode", info.Mode(), 0o400)
	for name, spoil := range writes {
		for when, then := range map[string]func(){
			"a poll":    func() {},
			"a push":    func() { repo.Push(files{"a/note": name}) },
			"a restart": func() { source = openIn(t, Config{URL: repo.Dir}, cache) },
		} {
			awaitClockTick(t)
			spoil()
			then()
			fetch(t, source)
			equal(t, name+", after "+when, onDisk(t, source.Checkout()), onDisk(t, repo.Dir))
		}
	}
}

// awaitClockTick returns once files get a later time than any that was written before.
func awaitClockTick(t *testing.T) {
	probe := filepath.Join(t.TempDir(), "probe")
	now := func() int64 {
		rig.Check(t, os.WriteFile(probe, []byte("x"), 0o600))
		info, err := os.Stat(probe)
		rig.Check(t, err)
		return info.ModTime().UnixNano()
	}
	start := now()
	rig.Eventually(t, "the file system's clock to move", func() bool { return now() > start })
}

func TestNoChainOfSymlinksLeadsOutOfTheCheckout(t *testing.T) {
	t.Parallel()
	source := open(t, Config{URL: repoWith(t, stacks("a"), files{"lib/top": "-> ..", "lib/out": "-> top/.."}).Dir})
	fetch(t, source)
	equal(t, "the way to the top", rig.Exists(source.Checkout()+"/lib/top/a/main.tf"), true)
	equal(t, "the way past it", rig.Exists(source.Checkout()+"/lib/out"), false)
}
