package rig

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end. Only a command that cannot start ends the test.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Check(t, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Must runs a command that has to succeed, and returns its standard output.
func Must(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := Run(t, cmd)
	if result.Code != 0 {
		t.Fatalf("%s: exit code %d\n%s%s", strings.Join(cmd.Args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Process is a program running in the background.
type Process struct {
	t    testing.TB
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Background starts a command in a process group of its own. It is killed when the test ends or the
// test's process dies, and the end of its output is printed if the test failed.
func Background(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	return background(t, cmd, false)
}

// server is Background for a part whose output would bury the failure. It is printed only if the part has died.
func server(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	return background(t, cmd, true)
}

func background(t testing.TB, cmd *exec.Cmd, quiet bool) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, log: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	// A file, not a pipe: Wait would wait for every child that inherits a pipe.
	log, err := os.Create(p.log)
	Check(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	started := make(chan error)
	go p.run(started)
	Check(t, <-started)
	t.Cleanup(func() {
		died := p.Exited()
		p.Kill()
		if t.Failed() && (died || !quiet) {
			t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), lastLines(p.Log(), 80))
		}
	})
	return p
}

func (p *Process) run(started chan<- error) {
	// The kernel sends the death signal when the thread that forked ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // The exit code is read from ProcessState.
	}
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns all that the process has printed.
func (p *Process) Log() string { return ReadFile(p.t, p.log) }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal signals the process, and none of its children.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	Check(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end, and returns its exit code: -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, filepath.Base(p.cmd.Path)+" to end", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process and its group at once.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // It fails only if the process has just ended.
		<-p.done
	}
}

// Await waits until cond holds, and ends the test at once if the process ends first.
func (p *Process) Await(what string, cond func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		p.t.Helper()
		if p.Exited() {
			p.t.Fatalf("%s ended (%s) while waiting for %s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, what)
		}
		return cond()
	})
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
