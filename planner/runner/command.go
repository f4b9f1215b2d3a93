package runner

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"driftless/internal/lines"
)

// Command prepares a user's command: it is looked up on env's own PATH, and when ctx ends it is
// stopped with its children.
func Command(ctx context.Context, words []string, env map[string]string, output io.Writer) *exec.Cmd {
	program := words[0]
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && !strings.Contains(program, "/") {
			program = found
			break
		}
	}
	cmd := exec.CommandContext(ctx, program, words[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = environ(env), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	// A child that is left running, such as a tunnel, keeps the output open.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// RunCommand runs what Command prepared. A child that outlives a command does not fail it.
func RunCommand(cmd *exec.Cmd) error {
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// WithTail adds to a message the end of a command's output, where it says why it failed.
func WithTail(message, output string) string {
	const most = 600
	if output = strings.TrimSpace(output); output == "" {
		return message
	}
	return message + ": " + strings.Join(strings.Fields(strings.ToValidUTF8(output[max(0, len(output)-most):], "")), " ")
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Output collects what a command prints, without colour, up to the size of a log.
type Output struct {
	*lines.Writer
	text strings.Builder
}

// NewOutput returns an empty Output.
func NewOutput() *Output {
	o := &Output{}
	o.Writer = lines.NewWriter(func(line string) {
		if o.text.Len() < MaxLog {
			o.text.WriteString(colour.ReplaceAllString(line, "") + "\n")
		}
	})
	return o
}

func (o *Output) String() string {
	o.Flush()
	return o.text.String()
}
