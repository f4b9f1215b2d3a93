package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a real git repository with a work tree, on the branch main. Its Dir serves as a source's url.
type Repo struct {
	Dir string
	t   testing.TB
	env []string
}

// NewRepo makes a repository with no commits.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t, env: append(toolEnv(t),
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")}
	r.Git("init", "--quiet", "--initial-branch=main")
	// A background gc would race with the removal of the directory.
	r.Git("config", "gc.auto", "0")
	r.Git("config", "maintenance.auto", "false")
	return r
}

// Git runs git in the repository, and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, r.env
	return strings.TrimRight(Must(r.t, cmd), "\n")
}

// Write writes files into the work tree, as WriteFiles does.
func (r *Repo) Write(files map[string]string) {
	r.t.Helper()
	WriteFiles(r.t, r.Dir, files)
}

// Symlink makes path, in the work tree, a link to target.
func (r *Repo) Symlink(path, target string) {
	r.t.Helper()
	link := filepath.Join(r.Dir, path)
	Check(r.t, os.MkdirAll(filepath.Dir(link), 0o755))
	Check(r.t, os.Symlink(target, link))
}

// Remove deletes files and directories from the work tree.
func (r *Repo) Remove(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		Check(r.t, os.RemoveAll(filepath.Join(r.Dir, path)))
	}
}

// Commit commits the whole work tree, even unchanged, and returns the commit's hash.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Push writes files and commits, and returns the commit's hash.
func (r *Repo) Push(files map[string]string) string {
	r.t.Helper()
	r.Write(files)
	return r.Commit("Change files")
}
