package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// TestFullDisk gives the daemon a small file system of its own, in a namespace that needs no privilege.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	const app, inside = "infra/app", "DRIFTLESS_TEST_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		again := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		again.Env = append(os.Environ(), inside+"=1", "DRIFTLESS_TEST_BINARY="+rig.Binary(t))
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	disk := t.TempDir()
	rig.Check(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=96m"))
	t.Cleanup(func() { rig.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	w, repo := newWorld(t), rig.NewRepo(t)
	repo.Push(files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply, Config: fmt.Sprintf("data_dir = %q", filepath.Join(disk, "data"))}.Start(t)
	d.Converge()

	fill := func(name string, size int) error {
		return os.WriteFile(filepath.Join(disk, name), make([]byte, size), 0o600)
	}
	rig.Check(t, fill("most", 80<<20))
	repo.Push(files{"app/b.tf": w.thing("b")})
	syncTo(t, d, app, stack.Failed, stack.ReasonPlan, "the disk is full")
	if fill("rest", 32<<20) == nil {
		t.Fatal("the disk did not fill")
	}
	syncTo(t, d, app, stack.Failed, stack.ReasonInit, "no space left")
	if ready := rig.Request(t, "GET", d.URL+"/readyz", nil, ""); ready.Code != 503 {
		t.Fatalf("/readyz answers %+v", ready)
	}
	w.expect("create a")

	d.Kill()
	rig.Check(t, os.Remove(filepath.Join(disk, "most")))
	d.Start().Converge()
	d.Must("snapshots", "verify")
	w.expect("create a", "create b")
}
