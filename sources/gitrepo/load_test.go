package gitrepo

import (
	"context"
	"encoding/hex"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// Git's tools do not make such trees, but its servers pass them on.
func TestUnsoundTreesAreRefused(t *testing.T) {
	repo := rig.NewRepo(t)
	store := func(kind, content string) string {
		command := exec.Command("git", "hash-object", "-w", "--literally", "--stdin", "-t", kind)
		command.Dir, command.Stdin = repo.Dir, strings.NewReader(content)
		return strings.TrimSpace(rig.Must(t, command))
	}
	entry := func(mode, name, hash string) string {
		raw, err := hex.DecodeString(hash)
		rig.Check(t, err)
		return fmt.Sprintf("%s %s\x00%s", mode, name, raw)
	}
	blob := store("blob", "x")
	folder := store("tree", entry("100644", "x", blob))
	repeat := func(tree string, times, depth int) string {
		for range depth {
			var entries strings.Builder
			for i := range times {
				entries.WriteString(entry("40000", fmt.Sprint(i), tree))
			}
			tree = store("tree", entries.String())
		}
		return tree
	}
	var hundred strings.Builder
	for i := range 100 {
		hundred.WriteString(entry("100644", fmt.Sprint(i), blob))
	}
	tall := repeat(folder, 1, 110)
	address, err := ParseAddress(repo.Dir)
	rig.Check(t, err)
	remote := &Remote{Address: address, Login: func(context.Context) (stack.GitLogin, error) { return stack.GitLogin{}, nil }}
	for _, c := range []struct{ tree, want string }{
		{store("tree", entry("40000", "..", folder)), "invalid or repeated name"},
		{store("tree", entry("100644", "a/b", blob)), "invalid or repeated name"},
		{store("tree", entry("120000", "a", blob)+entry("40000", "a", folder)), "invalid or repeated name"},
		{repeat(store("tree", hundred.String()), 10, 5), "limit of 5000000 files"},
		{repeat(store("tree", ""), 10, 12), "limit of 500000 directories"},
		// Each half is within the limit, and the lower has been read by the time it is met again.
		{store("tree", entry("40000", "a", tall)+entry("40000", "b", repeat(tall, 1, 95))), "deeper than the limit of 200"},
	} {
		commit := repo.Git("commit-tree", "-m", "Unsound", c.tree)
		repo.Git("update-ref", "refs/heads/main", commit)
		if _, err := NewCache(t.TempDir(), remote, nil).Fetch(t.Context(), "main"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
