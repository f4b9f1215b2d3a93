//go:build linux

package deploy

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
)

const unitPath = "/usr/lib/systemd/system/driftless.service"

func TestUnitIsHardened(t *testing.T) {
	t.Parallel()
	// The threshold is in tenths.
	rig.Must(t, exec.Command(rig.Tool(t, "systemd-analyze"), "security", "--offline=true", "--threshold=25", "systemd/driftless.service"))
}

func TestPackageInstallsAServiceThatReconciles(t *testing.T) {
	t.Parallel()
	root := install(t, release(t))
	if complaints := root.run("sh", "-c", "systemd-analyze verify "+unitPath+" 2>&1"); complaints != "" {
		t.Errorf("systemd-analyze verify:\n%s", complaints)
	}
	unit := root.run("cat", unitPath)
	setting := func(key string) string {
		return regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(unit)[1]
	}

	// The sample configuration is used as it is, but for its ports.
	root.run("sed", "-i", "-e", fmt.Sprintf("s/:8420/:%d/; s/:9420/:%d/", rig.FreePort(t), rig.FreePort(t)), "/etc/driftless/config.hcl")
	root.addRepository(setting("User"), map[string]string{"app/driftless.hcl": "", "app/main.tf": greeting})
	systemd := listenAsSystemd(t)
	service := root.with("--user", setting("User"), "--workingdir", setting("WorkingDirectory"))
	daemon := rig.Background(t, service.with("--env", "NOTIFY_SOCKET="+systemd.name, "--env", "WATCHDOG_USEC=1000000").
		program("sh", "-c", "echo $$ > /tmp/pid; exec "+setting("ExecStart")))
	systemd.expect(daemon, "READY=1")
	systemd.expect(daemon, "WATCHDOG=1")
	control := service.with("--env", "MAINPID="+root.run("cat", "/tmp/pid"))

	control.run("sh", "-c", strings.ReplaceAll(setting("ExecReload"), "$$", "$"))
	if message := systemd.expect(daemon, "RELOADING=1"); !strings.Contains(message, "MONOTONIC_USEC=") {
		t.Errorf("a reload has no time: %q", message)
	}
	systemd.expect(daemon, "READY=1")

	root.run("sh", "-c", `echo "$0" >> /etc/driftless/config.hcl`, infraSource)
	service.expectApplied(daemon, "infra/app")

	control.run("sh", "-c", "kill -TERM $MAINPID")
	systemd.expect(daemon, "STOPPING=1")
	if code := daemon.Wait(); code != 0 {
		t.Errorf("the service stopped with exit code %d", code)
	}

	root.run("dpkg", "--purge", "driftless")
	root.run("sh", "-c", "test ! -e /usr/bin/driftless && test -d /var/lib/driftless/state")
}

// release runs the release's own configuration for this platform, around the binary under test.
func release(t *testing.T) (deb string) {
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "cmd", "deploy"} {
		rig.Check(t, os.Symlink(filepath.Join(rig.Root(t), name), filepath.Join(dir, name)))
	}
	rig.Check(t, os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("../docs")))
	config := regexp.MustCompile(`targets: .*`).ReplaceAllString(rig.ReadFile(t, "packages/goreleaser.yaml"),
		"targets: [linux_"+runtime.GOARCH+"]\n    tool: "+filepath.Join(dir, "prebuilt"))
	rig.WriteFiles(t, dir, map[string]string{
		"README.md": "read me", "CHANGELOG.md": "changes", "goreleaser.yaml": config,
		"prebuilt": "#!/bin/sh\n" + `while [ "$1" != -o ]; do shift; done; install -D "$BINARY" "$2"`,
	})
	rig.Must(t, exec.Command("packages/completions.sh", rig.Binary(t), filepath.Join(dir, "bin", "completions")))
	cmd := exec.Command(rig.Tool(t, "goreleaser"), "release", "--snapshot", "--config", "goreleaser.yaml")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "VERSION=v1.2.3", "BINARY="+rig.Binary(t))
	rig.Must(t, cmd)

	checksums := rig.ReadFile(t, filepath.Join(dir, "dist", "checksums.txt"))
	for _, format := range []string{"tar.gz", "rpm", "deb"} {
		found, _ := filepath.Glob(filepath.Join(dir, "dist", "driftless_1.2.3_linux_*."+format))
		if len(found) != 1 {
			t.Fatalf("the release holds %q as its %s", found, format)
		}
		if line := fmt.Sprintf("%x  %s", sha256.Sum256([]byte(rig.ReadFile(t, found[0]))), filepath.Base(found[0])); !strings.Contains(checksums, line) {
			t.Errorf("the checksums lack %s", line)
		}
		deb = found[0]
	}
	return deb
}

// install has dpkg install the package in a container that claims this machine's packages.
func install(t *testing.T, deb string) container {
	c := newStorage(t).system("cat", "chgrp", "diff", "dpkg", "dpkg-deb", "dpkg-split", "install", "ldconfig", "rm", "sed",
		"start-stop-daemon", "systemd-analyze", "systemd-sysusers", "tar")
	c.must("copy", c.name, "/lib/systemd/system/*.target", "/usr/lib/systemd/system/")
	c.must("copy", c.name, deb, "/tmp/driftless.deb")
	database := t.TempDir()
	rig.WriteFiles(t, database, map[string]string{"info/format": "1\n", "updates/.keep": "", "status": rig.ReadFile(t, "/var/lib/dpkg/status")})
	c.must("copy", c.name, database, "/var/lib/dpkg")
	c.run("dpkg", "--install", "/tmp/driftless.deb")
	return c
}

// notifySocket is systemd's end of the notify protocol.
type notifySocket struct {
	t    *testing.T
	name string
	conn net.PacketConn
}

func listenAsSystemd(t *testing.T) notifySocket {
	// An abstract name is the same socket inside the container.
	name := fmt.Sprintf("@driftless-test-%d-%d", os.Getpid(), time.Now().UnixNano())
	conn, err := net.ListenPacket("unixgram", name)
	rig.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	return notifySocket{t, name, conn}
}

// expect reads messages up to one that holds the assignment, and returns it.
func (s notifySocket) expect(daemon *rig.Process, assignment string) (message string) {
	s.t.Helper()
	buffer := make([]byte, 4096)
	rig.Eventually(s.t, "the daemon to send "+assignment, func() bool {
		exited := daemon.Exited()
		rig.Check(s.t, s.conn.SetReadDeadline(time.Now().Add(time.Second)))
		size, _, err := s.conn.ReadFrom(buffer)
		if err != nil && exited {
			s.t.Fatalf("the daemon ended without sending %s", assignment)
		}
		message = string(buffer[:max(size, 0)])
		return strings.Contains(message, assignment)
	})
	return message
}
