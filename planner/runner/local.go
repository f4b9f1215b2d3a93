package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// aliveFile is locked for as long as a runner process lives, and holds its process ID. The
// kernel ends the lock with the process, which is the proof that a runner is dead.
const aliveFile File = "alive"

// Local runs requests on this machine: those that only read in this process, and those that
// write state in a process of their own, which outlives the daemon.
type Local struct {
	accel *accelerator.Accelerator
}

// NewLocal returns a launcher whose accelerator keeps its cache in schemaDir.
func NewLocal(schemaDir string) *Local { return &Local{accel: accelerator.New(schemaDir)} }

// Run implements Launcher.
func (l *Local) Run(ctx context.Context, req Request) Result {
	alive, err := awaitRunner(ctx, req.Handle)
	if err == nil && !req.Op.Writes() {
		alive.Close()
		return Execute(ctx, req, l.accel)
	}
	if err == nil {
		err = spawn(req, alive)
	}
	if err != nil {
		return Result{Format: Format, Run: req.Run, Failure: &Failure{stack.ReasonApply, "start the runner: " + err.Error()}}
	}
	return l.Adopt(ctx, req.Handle)
}

// spawn hands the lock to the new process, so that it is never free while the run may go on. The
// request, which holds secrets, goes through a pipe.
func spawn(req Request, alive *os.File) error {
	defer alive.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	input, err := json.Marshal(req)
	if err != nil {
		return err
	}
	if err := errors.Join(alive.Truncate(0), os.RemoveAll(req.Path(ResultFile)), os.RemoveAll(req.Path(JournalFile))); err != nil {
		return err
	}
	cmd := exec.Command(self, "runner", req.Home)
	cmd.Dir, cmd.Env = req.Home, []string{}
	cmd.Stdin, cmd.ExtraFiles = bytes.NewReader(input), []*os.File{alive}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // It only reaps; the result is in a file.
	return nil
}

// Adopt implements Launcher.
func (l *Local) Adopt(ctx context.Context, h Handle) Result {
	if alive, err := awaitRunner(ctx, h); err == nil {
		defer alive.Close()
	}
	result, err := durable.ReadJSON[Result](h.Path(ResultFile))
	if err != nil || result.Run != h.Run || result.Format != Format {
		killMarked(h.marker(true))
		return Lost(h)
	}
	return result
}

// awaitRunner returns the stack's alive file, locked. If ctx ends while a runner holds it, that
// runner is interrupted, once, and still waited for.
func awaitRunner(ctx context.Context, h Handle) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(h.Path(aliveFile)), 0o700); err != nil {
		return nil, err
	}
	alive, err := os.OpenFile(h.Path(aliveFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	lock := func(how int) error { return syscall.Flock(int(alive.Fd()), syscall.LOCK_EX|how) }
	if lock(syscall.LOCK_NB) == nil {
		return alive, nil
	}
	ended := make(chan struct{})
	defer close(ended)
	defer context.AfterFunc(ctx, func() { interrupt(h, ended) })()
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = lock(0)
	}
	if err != nil {
		alive.Close()
		return nil, err
	}
	return alive, nil
}

// interrupt signals the runner as soon as it has written its ID, which it does once it can take the signal.
func interrupt(h Handle, ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case <-time.After(10 * time.Millisecond):
		}
		text, _ := os.ReadFile(h.Path(aliveFile))
		if pid, err := strconv.Atoi(string(text)); err == nil && pid > 1 {
			_ = syscall.Kill(pid, syscall.SIGINT) // It may just have ended.
			return
		}
	}
}

// Main is the runner process. It reads a request from standard input, leaves the result in the
// stack's home, and returns the exit code. Its arguments are there only to be seen in `ps`.
func Main([]string) int {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "driftless runner:", err)
		return 1
	}
	return 0
}

func serve() error {
	// Every signal comes to one interrupt: a second would make the engine give up its state.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	const aliveFD = 3
	syscall.CloseOnExec(aliveFD)
	if _, err := syscall.Pwrite(aliveFD, []byte(strconv.Itoa(os.Getpid())), 0); err != nil {
		return fmt.Errorf("this command is for the daemon's own use: %w", err)
	}
	var req Request
	if err := json.NewDecoder(os.Stdin).Decode(&req); err != nil {
		return err
	}
	return durable.WriteJSON(req.Path(ResultFile), Execute(ctx, req, accelerator.New(req.SchemaDir)))
}
