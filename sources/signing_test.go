package sources

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
)

func gpgKey(t *testing.T, repo *rig.Repo) (public string) {
	home, err := os.MkdirTemp("", "gpg") // The agent's socket needs a short path.
	rig.Check(t, err)
	t.Cleanup(func() {
		rig.Must(t, exec.Command(rig.Tool(t, "gpgconf"), "--homedir", home, "--kill", "gpg-agent"))
		os.RemoveAll(home)
	})
	rig.WriteFiles(t, home, files{"gpg": fmt.Sprintf("#!/bin/sh\nexec %q --homedir %q --batch \"$@\"\n", rig.Tool(t, "gpg"), home)})
	gpg := filepath.Join(home, "gpg")
	rig.Must(t, exec.Command("sh", gpg, "--passphrase", "", "--quick-generate-key", "Test <test@example.com>", "ed25519"))
	repo.Git("config", "gpg.program", gpg)
	return rig.Must(t, exec.Command("sh", gpg, "--armor", "--export"))
}

func TestOnlySignedCommitsAreAccepted(t *testing.T) {
	t.Parallel()
	repo, keys, cache := repoWith(t, stacks("a")), t.TempDir(), t.TempDir()
	_, listed := rig.SSHKey(t, "ed25519", keys+"/listed")
	rig.SSHKey(t, "ed25519", keys+"/unlisted")
	sign := func(settings ...string) string {
		repo.Git(append(settings, "commit", "--allow-empty", "-S", "-m", "Signed é")...)
		return repo.Git("rev-parse", "HEAD")
	}
	bySSH := func(key string) string { return sign("-c", "gpg.format=ssh", "-c", "user.signingkey="+keys+"/"+key) }
	alter := func() {
		rig.WriteFiles(t, keys, files{"altered": repo.Git("cat-file", "commit", "HEAD") + "!\n"})
		repo.Git("update-ref", "HEAD", repo.Git("hash-object", "-t", "commit", "-w", keys+"/altered"))
	}
	cfg := Config{URL: repo.Dir, SigningKeys: []string{"# team\r\n" + listed + " me@example.com\r\n", gpgKey(t, repo)}}
	source := openIn(t, cfg, cache)
	says(t, fetchError(t, source), "not signed")

	var accepted string
	for _, signed := range []func() string{func() string { return bySSH("listed") }, func() string { return sign() }} {
		accepted = signed()
		equal(t, "commit", fetch(t, source).Commit, accepted)
		alter()
		says(t, fetchError(t, source), "is refused")
	}
	bySSH("unlisted")
	says(t, fetchError(t, source), "unlisted key")
	gpgKey(t, repo)
	sign()
	says(t, fetchError(t, source), "unknown entity")
	_, err := source.Preview(t.Context(), "main")
	says(t, err, "is refused")

	cached, err := openIn(t, cfg, cache).Cached()
	rig.Check(t, err)
	equal(t, "commit after a restart", cached.Commit, accepted)
	cfg.SigningKeys = cfg.SigningKeys[:1]
	if cached, _ := openIn(t, cfg, cache).Cached(); cached != nil {
		t.Error("a cached commit outlived its key")
	}
	_, err = Open(Config{URL: repo.Dir, SigningKeys: []string{" "}}, cache)
	says(t, err, "signing_keys: item 1")
}
