//go:build linux

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// storage is a private store of buildah's. Nothing is pulled: bases are made of this machine's files.
type storage struct {
	t   *testing.T
	dir string
}

func newStorage(t *testing.T) storage {
	// Not t.TempDir: a container's user has to pass through it.
	dir, err := os.MkdirTemp("", "driftless-buildah")
	rig.Check(t, err)
	rig.Check(t, os.Chmod(dir, 0o755))
	s := storage{t, dir}
	t.Cleanup(func() {
		// Without root, a container's files belong to other users, and only buildah can remove them.
		s.must("rm", "--all")
		s.must("rmi", "--all", "--force")
		rig.Check(t, os.RemoveAll(dir))
	})
	return s
}

func (s storage) command(args ...string) *exec.Cmd {
	cmd := exec.Command(rig.Tool(s.t, "buildah"), append([]string{
		"--root", filepath.Join(s.dir, "root"), "--runroot", filepath.Join(s.dir, "run"), "--storage-driver", "vfs"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "BUILDAH_ISOLATION=chroot"}
	return cmd
}

func (s storage) must(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(rig.Must(s.t, s.command(args...)))
}

// system starts a container that holds a shell, git, the given programs, OpenTofu and their libraries.
func (s storage) system(programs ...string) container {
	root := s.t.TempDir()
	for _, dir := range []string{"bin", "sbin", "lib", "lib64"} {
		rig.Check(s.t, os.MkdirAll(filepath.Join(root, "usr", dir), 0o755))
		rig.Check(s.t, os.Symlink("usr/"+dir, filepath.Join(root, dir)))
	}
	rig.WriteFiles(s.t, root, map[string]string{"etc/passwd": "root:x:0:0::/root:/bin/sh\n", "etc/group": "root:x:0:\n", "tmp/.keep": ""})
	rig.Check(s.t, os.Chmod(filepath.Join(root, "tmp"), os.ModeSticky|0o777))

	var files []string
	for _, name := range append(programs, "sh", "id", "git", "git-upload-pack") {
		path, err := exec.LookPath(name)
		if err != nil {
			path = rig.Tool(s.t, name)
		}
		files = append(files, path)
		for _, library := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(rig.Run(s.t, exec.Command("ldd", path)).Stdout, -1) {
			files = append(files, library[1])
		}
	}
	slices.Sort(files)
	rig.Must(s.t, exec.Command("cp", append([]string{"--dereference", "--parents", "--target-directory", root}, slices.Compact(files)...)...))

	c := container{storage: s, name: s.must("from", "scratch")}
	s.must("copy", c.name, root, "/")
	s.must("copy", c.name, rig.Tool(s.t, "tofu"), "/usr/local/bin/tofu")
	s.must("config", "--env", "PATH=/usr/local/bin:/usr/bin:/usr/sbin", "--env", "CHECKPOINT_DISABLE=1", c.name)
	return c
}

// container is a working container, and the flags with which programs run in it.
type container struct {
	storage
	name  string
	flags []string
}

func (c container) with(flags ...string) container {
	c.flags = slices.Concat(c.flags, flags)
	return c
}

func (c container) program(args ...string) *exec.Cmd {
	return c.command(slices.Concat([]string{"run"}, c.flags, []string{c.name, "--"}, args)...)
}

func (c container) run(args ...string) string {
	c.t.Helper()
	return strings.TrimSpace(rig.Must(c.t, c.program(args...)))
}

// addRepository puts a repository with these files at /srv/infra.
func (c container) addRepository(owner string, files map[string]string) {
	repo := rig.NewRepo(c.t)
	repo.Push(files)
	c.must("copy", "--chown", owner, c.name, repo.Dir, "/srv/infra")
}

// expectApplied waits until the daemon has applied greeting as the user driftless.
func (c container) expectApplied(daemon *rig.Process, id stack.ID) {
	c.t.Helper()
	daemon.Await(string(id)+" to be in sync", func() bool {
		return slices.ContainsFunc(rig.Decode[rig.Status](c.t, c.run("driftless", "status", "--json")).Stacks, func(s rig.Stack) bool {
			if s.Status == stack.Failed || s.Status == stack.Blocked {
				c.t.Fatalf("%s is %s: %s", s.ID, s.Status, s.Message)
			}
			return s.ID == id && s.Status == stack.InSync && s.Activity == stack.Idle
		})
	})
	if log := c.run("driftless", "logs", string(id)); !strings.Contains(log, "applied by driftless") {
		c.t.Errorf("%s was not applied by the user driftless:\n%s", id, log)
	}
}

const infraSource = `source "infra" {
  url = "/srv/infra"
  defaults { first_apply = "auto" }
}
`

// greeting is a module that needs no provider.
const greeting = `resource "terraform_data" "greeting" {
  input = "hello"
  provisioner "local-exec" { command = "echo applied by $(id -un)" }
}
output "greeting" { value = terraform_data.greeting.output }
`
