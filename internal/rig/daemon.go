package rig

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"driftless/internal/durable"
)

// Daemon is the built program with a configuration and a data directory of its own. Commands work
// whether or not it is started.
type Daemon struct {
	// Dir holds the configuration, so its relative paths start here.
	Dir, ConfigPath, DataDir string
	// URL and MetricsURL are the listeners, as http://127.0.0.1:PORT.
	URL, MetricsURL string
	// Env is the environment of the daemon and of commands. Append to it before Start.
	Env []string

	t     testing.TB
	lives []*Process
}

// NewDaemon writes the HCL as a configuration, adding data_dir, listen, metrics_listen and an engine
// block with the pinned engines and providers, each unless the HCL sets it. It starts nothing.
func NewDaemon(t testing.TB, hcl string) *Daemon {
	t.Helper()
	dir := t.TempDir()
	d := &Daemon{
		Dir:        dir,
		ConfigPath: filepath.Join(dir, "config.hcl"),
		DataDir:    filepath.Join(t.TempDir(), "data"),
		URL:        fmt.Sprintf("http://127.0.0.1:%d", FreePort(t)),
		MetricsURL: fmt.Sprintf("http://127.0.0.1:%d", FreePort(t)),
		t:          t,
	}
	d.Env = append(Env(t), "DRIFTLESS_CONFIG="+d.ConfigPath)
	d.WriteConfig(hcl)
	t.Cleanup(d.cleanUp)
	return d
}

// WriteConfig replaces the configuration, with NewDaemon's additions, and tells nobody.
func (d *Daemon) WriteConfig(hcl string) {
	d.t.Helper()
	Check(d.t, durable.WriteFile(d.ConfigPath, []byte(withDefaults(hcl,
		attribute("data_dir", d.DataDir),
		attribute("listen", strings.TrimPrefix(d.URL, "http://")),
		attribute("metrics_listen", strings.TrimPrefix(d.MetricsURL, "http://")),
		setting{"engine", engineBlock(d.t, "")},
	))))
}

// Reconfigure replaces the configuration. A running daemon is sent SIGHUP, and has taken or refused
// the new one on return.
func (d *Daemon) Reconfigure(hcl string) {
	d.t.Helper()
	if !d.Running() {
		d.WriteConfig(hcl)
		return
	}
	const reloads = "driftless_config_reloads_total"
	before := d.Metric(reloads)
	d.WriteConfig(hcl)
	d.Signal(syscall.SIGHUP)
	d.await("a reload", func() bool { return d.Metric(reloads) > before })
}

// AcceleratorCache is where the daemon keeps verified hashes and schemas.
func (d *Daemon) AcceleratorCache() string { return filepath.Join(d.DataDir, "schemas") }

// Launch runs `driftless serve`, and waits for nothing.
func (d *Daemon) Launch() *Process {
	d.t.Helper()
	serve := d.Command("serve")
	// Commands start by the thousand, so only the daemon is worth the race detector's cost.
	if raced := os.Getenv("DRIFTLESS_TEST_DAEMON"); raced != "" {
		serve.Path, serve.Env = raced, append(serve.Env, "GORACE=atexit_sleep_ms=0")
	}
	process := Background(d.t, serve)
	d.t.Cleanup(func() {
		if _, report, raced := strings.Cut(process.Log(), "WARNING: DATA RACE"); raced {
			d.t.Errorf("the daemon has a data race:%s", report)
		}
	})
	d.lives = append(d.lives, process)
	return process
}

// Start runs `driftless serve`, and waits until it is ready.
func (d *Daemon) Start() *Daemon {
	d.t.Helper()
	process := d.Launch()
	d.t.Cleanup(func() {
		if d.t.Failed() && !process.Exited() {
			d.t.Logf("status:\n%s", d.Run("status", "--json").Stdout)
		}
	})
	// The metrics listener is plain HTTP even where the main one has TLS. Once it answers, the daemon
	// holds data_dir, so the command cannot take it and serve itself.
	process.Await("the daemon to be ready", func() bool {
		return Answers(d.MetricsURL+"/metrics")() && d.Run("status", "--json").Code == 0
	})
	return d
}

// Stop sends SIGTERM, and waits for a clean exit.
func (d *Daemon) Stop() {
	d.t.Helper()
	d.Signal(syscall.SIGTERM)
	if code := d.Process().Wait(); code != 0 {
		d.t.Fatalf("the daemon stopped with exit code %d", code)
	}
}

// Kill ends the daemon as a crash would: what it started lives on.
func (d *Daemon) Kill() {
	d.t.Helper()
	d.Signal(syscall.SIGKILL)
	d.Process().Wait()
}

// Restart stops the daemon and starts it again.
func (d *Daemon) Restart() {
	d.t.Helper()
	d.Stop()
	d.Start()
}

// Signal signals the daemon alone.
func (d *Daemon) Signal(signal syscall.Signal) {
	d.t.Helper()
	d.Process().Signal(signal)
}

// Process returns the daemon as last started.
func (d *Daemon) Process() *Process {
	d.t.Helper()
	if len(d.lives) == 0 {
		d.t.Fatal("the daemon was never started")
	}
	return d.lives[len(d.lives)-1]
}

// PID returns the process ID of the daemon as last started.
func (d *Daemon) PID() int { return d.Process().PID() }

// Running reports whether the daemon is started and has not ended.
func (d *Daemon) Running() bool { return len(d.lives) > 0 && !d.Process().Exited() }

// Log returns all that the daemon has printed, across restarts.
func (d *Daemon) Log() string {
	var log strings.Builder
	for _, life := range d.lives {
		log.WriteString(life.Log())
	}
	return log.String()
}

// Command prepares a driftless command, for a test that gives it input or runs it in the background.
func (d *Daemon) Command(args ...string) *exec.Cmd {
	d.t.Helper()
	cmd := exec.Command(Binary(d.t), args...)
	cmd.Dir, cmd.Env = d.Dir, slices.Clone(d.Env)
	return cmd
}

// Run runs a driftless command.
func (d *Daemon) Run(args ...string) Result {
	d.t.Helper()
	return Run(d.t, d.Command(args...))
}

// Must runs a driftless command that has to succeed, and returns its standard output.
func (d *Daemon) Must(args ...string) string {
	d.t.Helper()
	return Must(d.t, d.Command(args...))
}

// Metrics returns the text of /metrics.
func (d *Daemon) Metrics() string {
	d.t.Helper()
	return Request(d.t, http.MethodGet, d.MetricsURL+"/metrics", nil, "").ok(d.t)
}

// Metric adds up the samples of one metric that have all the given labels, each as `name="value"`.
func (d *Daemon) Metric(name string, labels ...string) float64 {
	d.t.Helper()
	var sum float64
	for line := range strings.Lines(d.Metrics()) {
		lacks := func(label string) bool { return !strings.Contains(line, label) }
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && !slices.ContainsFunc(labels, lacks) {
			var value float64
			_, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &value)
			Check(d.t, err)
			sum += value
		}
	}
	return sum
}

// await is Eventually, but gives up at once if a running daemon ends.
func (d *Daemon) await(what string, cond func() bool) {
	d.t.Helper()
	if d.Running() {
		d.Process().Await(what, cond)
	} else {
		Eventually(d.t, what, cond)
	}
}

// cleanUp runs after the daemon's own end: runners are made to outlive it.
func (d *Daemon) cleanUp() {
	Eventually(d.t, "the daemon's runners to end", func() bool {
		left := d.Workers()
		for _, worker := range left {
			_ = syscall.Kill(worker.PID, syscall.SIGKILL) // It fails only if the process has just ended.
		}
		return len(left) == 0
	})
	makeRemovable(filepath.Dir(d.DataDir))
}
