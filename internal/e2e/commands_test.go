package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/gofrs/flock"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// terminalSession is a command in the foreground of a pseudo-terminal.
type terminalSession struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	record   string
	recorded chan struct{}
}

func startAtTerminal(t *testing.T, cmd *exec.Cmd) *terminalSession {
	s := &terminalSession{t: t, cmd: cmd, record: filepath.Join(t.TempDir(), "screen"), recorded: make(chan struct{})}
	record, err := os.Create(s.record)
	rig.Check(t, err)
	s.keyboard, err = pty.Start(cmd)
	rig.Check(t, err)
	go func() {
		defer close(s.recorded)
		defer record.Close()
		_, _ = io.Copy(record, s.keyboard) // Linux ends it with an error once the terminal is closed.
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It has ended, unless the test failed.
		s.keyboard.Close()
		if t.Failed() {
			t.Logf("the terminal shows:\n%s", s.screen())
		}
	})
	return s
}

func (s *terminalSession) screen() string { return rig.ReadFile(s.t, s.record) }

// interrupt presses Ctrl-C, and returns the exit code.
func (s *terminalSession) interrupt() int {
	fmt.Fprint(s.keyboard, "\x03")
	_ = s.cmd.Wait() // The exit code is read from ProcessState.
	<-s.recorded
	return s.cmd.ProcessState.ExitCode()
}

func TestTheDemoNeedsAnEngineAndNothingElse(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		path, temp := t.TempDir(), filepath.Join(t.TempDir(), "my ${temp} é")
		rig.Check(t, os.Mkdir(temp, 0o700))
		rig.Check(t, os.Symlink(filepath.Join(rig.EngineDir(t), string(engine)), filepath.Join(path, string(engine))))
		demo := exec.Command(rig.Binary(t), "demo")
		demo.Env = append(rig.Env(t), "PATH="+path, "TMPDIR="+temp)

		var shown string
		if engine == stack.Terraform {
			shown = rig.Must(t, demo)
		} else {
			session := startAtTerminal(t, demo)
			rig.Eventually(t, "the demo's end", func() bool { return regexp.MustCompile(`Ctrl-C ends|error:`).MatchString(session.screen()) })
			shown = session.screen()
			followSignInLink(t, regexp.MustCompile(`http://\S+`).FindString(shown))
			if code := session.interrupt(); code != 0 {
				t.Errorf("Ctrl-C ended it with %d", code)
			}
		}
		for _, want := range []string{"now has: replicas = 3", "by hand: replicas = 0", "again has: replicas = 3", "needs_approval: destructive"} {
			if !strings.Contains(shown, want) {
				t.Errorf("no %q in:\n%s", want, shown)
			}
		}
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("it left %v behind", left)
		}
	})
}

func followSignInLink(t *testing.T, link string) {
	jar, err := cookiejar.New(nil)
	rig.Check(t, err)
	answer, err := (&http.Client{Jar: jar}).Get(link)
	rig.Check(t, err)
	defer answer.Body.Close()
	if page, _ := io.ReadAll(answer.Body); !strings.Contains(string(page), "demo/database") {
		t.Errorf("%s led to %s", link, answer.Status)
	}
}

// lingering is a stack whose apply makes the file "started", and lasts until there is a file "go".
func lingering(t *testing.T) (repo *rig.Repo, started func() bool, release func()) {
	dir := t.TempDir()
	repo = rig.NewRepo(t)
	repo.Push(map[string]string{"app/driftless.hcl": "", "app/main.tf": fmt.Sprintf(`resource "terraform_data" "slow" {
  provisioner "local-exec" {
    working_dir = %q
    command     = "touch started; until [ -e go ]; do sleep 0.05; done"
  }
}`, dir)})
	started = func() bool { return os.Remove(filepath.Join(dir, "started")) == nil }
	return repo, started, func() { rig.WriteFiles(t, dir, map[string]string{"go": ""}) }
}

func TestExecOutlivesCtrlCAndTheEngineHearsItOnce(t *testing.T) {
	t.Parallel()
	repo, started, _ := lingering(t)
	d := rig.Infra{Repo: repo}.Daemon(t)
	d.Sync()
	apply := []string{"exec", "infra/app", "--", "apply", "-auto-approve", "-no-color"}
	check := func(code int, shown string, snapshots int) {
		t.Helper()
		taken := d.Snapshots("infra/app")
		if code != 1 || !strings.Contains(shown, "Interrupt received") || strings.Contains(shown, "Two interrupts") ||
			len(taken) < snapshots || taken[0].Cause != stack.CauseAfterExec {
			t.Errorf("exit code %d, with the snapshots %+v, after:\n%s", code, taken, shown)
		}
	}

	// At a terminal, serving itself.
	session := startAtTerminal(t, d.Command(apply...))
	rig.Eventually(t, "the apply", started)
	code := session.interrupt()
	check(code, session.screen(), 1)

	// In a script, with a daemon, when the whole process group is signalled.
	d.Must("pause", "infra/app")
	script := rig.Background(t, d.Start().Command(apply...))
	script.Await("the apply", started)
	rig.Check(t, syscall.Kill(-script.PID(), syscall.SIGINT))
	code = script.Wait()
	check(code, script.Log(), 2)
}

func TestACommandThatServesItselfLetsAnApplyFinish(t *testing.T) {
	t.Parallel()
	repo, started, release := lingering(t)
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply}.Daemon(t)
	sync := rig.Background(t, d.Command("sync", "--no-wait"))
	sync.Await("the apply", started)
	sync.Signal(os.Interrupt)
	sync.Await("word of the wait", func() bool { return strings.Contains(sync.Log(), "applies") })
	sync.Signal(os.Interrupt)
	release()
	if code := sync.Wait(); code != 1 || strings.Contains(sync.Log(), "context canceled") {
		t.Errorf("an interrupted sync ended with %d:\n%s", code, sync.Log())
	}
	if runs := d.Runs("infra/app"); len(runs) != 1 || !runs[0].Applied || runs[0].Actor == "" {
		t.Errorf("want one apply, in its user's name; got %+v", runs)
	}
}

func TestOneProcessHoldsTheDataDirectory(t *testing.T) {
	t.Parallel()
	const token = "the-token-of-a-viewer"
	d := rig.NewDaemon(t, fmt.Sprintf("token \"ci\" { value = %q }", token)).Start()
	if second := d.Run("serve"); second.Code != 1 || !strings.Contains(second.Stderr, "already runs") {
		t.Errorf("a second daemon gave %+v", second)
	}
	if stranger := d.Run("status", "--server", d.URL); stranger.Code != 1 || !strings.Contains(stranger.Stderr, "DRIFTLESS_TOKEN") {
		t.Errorf("a command with no token gave %+v", stranger)
	}
	d.Env = append(d.Env, "DRIFTLESS_TOKEN="+token)
	d.Must("status", "--server", d.URL)
	d.Stop()
	for line := range strings.Lines(d.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("away from a terminal the log is JSON, and this is not: %s", line)
		}
	}

	lock := flock.New(filepath.Join(d.DataDir, "driftless.lock"))
	rig.Check(t, lock.Lock())
	defer lock.Close()
	if held := d.Run("status"); held.Code != 1 || !strings.Contains(held.Stderr, "does not answer") {
		t.Errorf("with the directory held in silence, status gave %+v", held)
	}
}
