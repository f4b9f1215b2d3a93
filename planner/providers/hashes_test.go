package providers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/durable"
	"driftless/internal/rig"
)

func TestAHashIsRememberedUntilAFileChanges(t *testing.T) {
	dir, memory := t.TempDir(), t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"program": "one"})
	hash := func() Hash {
		got, err := NewHashes(memory).Of(dir)
		rig.Check(t, err)
		return got
	}
	identity, _, err := identify(dir)
	rig.Check(t, err)
	first, note := hash(), filepath.Join(memory, identity)
	rig.Eventually(t, "the file to be old enough to remember", func() bool { return hash() == first && rig.Exists(note) })

	rig.Check(t, durable.WriteJSON(note, remembered{identity, "h1:remembered"}))
	if got := hash(); got != "h1:remembered" {
		t.Errorf("got %s: it hashed again", got)
	}
	before, err := os.Stat(filepath.Join(dir, "program"))
	rig.Check(t, err)
	rig.WriteFiles(t, dir, map[string]string{"program": "two"})
	rig.Check(t, os.Chtimes(filepath.Join(dir, "program"), before.ModTime(), before.ModTime()))
	if got := hash(); got == first || got == "h1:remembered" {
		t.Errorf("got %s for another content of the same size and time", got)
	}
}

func TestReadLock(t *testing.T) {
	const entry = "provider \"example.com/acme/thing\" {\n\tversion = \"1.0.0\"\n\tconstraints = \">= 1\"\n\thashes = [\"h1:a\"]\n}"
	for content, valid := range map[string]bool{
		entry: true,
		"\ufeff" + strings.ReplaceAll(entry, "\n", "\r\n"): true,
		strings.Replace(entry, "1.0.0", "..", 1):           false,
		strings.Replace(entry, "acme/", "", 1):             false,
		"<<<<<<< HEAD\n" + entry:                           false,
	} {
		dir := t.TempDir()
		rig.WriteFiles(t, dir, map[string]string{LockFile: content})
		locks, err := ReadLock(dir)
		if valid && (err != nil || rig.Encode(t, locks) != rig.Encode(t, []Locked{{Release{address, "1.0.0"}, []Hash{"h1:a"}}})) {
			t.Errorf("%q: got %v, %v", content, locks, err)
		}
		if !valid && (err == nil || !strings.Contains(err.Error(), LockFile)) {
			t.Errorf("%q: got %v, want an error that names the file", content, err)
		}
	}
}
