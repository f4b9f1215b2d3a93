// Package engine runs OpenTofu or Terraform in one initialised directory, through terraform-exec.
package engine

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Engine is one engine binary, directory and environment. It runs one command at a time.
type Engine struct {
	tf    *tfexec.Terraform
	env   map[string]string
	log   io.Writer
	grace time.Duration
}

// New returns an engine that writes what it says to log. Once a command's context ends, the
// engine is interrupted once, and killed if it has not stopped after grace.
func New(binary, dir string, env map[string]string, log io.Writer, grace time.Duration) (*Engine, error) {
	tf, err := tfexec.NewTerraform(dir, binary)
	if err != nil {
		return nil, err
	}
	return &Engine{tf: tf, env: env, log: log, grace: grace}, tf.SetWaitDelay(grace)
}

// Extra holds variables for one command, beside the engine's environment.
type Extra map[string]string

// asJSON asks a command for JSON output. The library's own JSON variants first spend a process
// on `version`, which costs as much as a small plan.
func asJSON(command string, extra Extra) Extra { return withArgument(command, "-json", extra) }

// withArgument gives a command an argument for which the library has no option. It leaves colour
// on in the state commands, whose errors then come in a frame that hides a lock's holder.
func withArgument(command, argument string, extra Extra) Extra {
	all := Extra{"TF_CLI_ARGS_" + command: argument}
	maps.Copy(all, extra)
	return all
}

// run calls one of the library's commands.
func (e *Engine) run(ctx context.Context, extra Extra, stdout io.Writer, command func() error) error {
	// SetEnv refuses TF_VAR_*, TF_CLI_ARGS_* and TF_REATTACH_PROVIDERS, but keeps the map that it
	// is given, so they are added afterwards. TestEnvironmentIsBuilt fails if that ever changes.
	env := map[string]string{}
	if err := e.tf.SetEnv(env); err != nil {
		return err
	}
	maps.Copy(env, e.env)
	maps.Copy(env, extra)
	// Standard output is set anew for each command: state and plans must never reach the log.
	e.tf.SetStdout(stdout)
	e.tf.SetStderr(e.log)
	return e.await(ctx, command)
}

// capture runs a command that prints a whole plan or state, into out. The library would
// hold that output in memory several times over.
func (e *Engine) capture(ctx context.Context, extra Extra, out io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, e.tf.ExecPath(), args...)
	// As in the library, no engine's own logging gets into its errors. Of two settings the later counts.
	quiet := Extra{"TF_IN_AUTOMATION": "1", "TF_LOG": "", "TF_LOG_CORE": "", "TF_LOG_PROVIDER": "", "TF_LOG_PATH": ""}
	for _, env := range []Extra{e.env, extra, quiet} {
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	var said strings.Builder
	// Given a file itself, the engine would exit 0 on a full disk, and no bytes are an empty state.
	printed := bufio.NewWriter(out)
	cmd.Dir, cmd.Stdout, cmd.Stderr = e.tf.WorkingDir(), printed, io.MultiWriter(e.log, &said)
	cmd.SysProcAttr, cmd.WaitDelay = childAttributes(), e.grace
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return e.await(ctx, func() error {
		err := cmd.Run()
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, &said)
		}
		return cmp.Or(printed.Flush(), err) // A write that fails breaks the engine's pipe, and so is the cause.
	})
}

// await calls what runs the engine, and turns its failure into an *Error.
func (e *Engine) await(ctx context.Context, command func() error) error {
	interrupted := make(chan time.Time, 1)
	defer context.AfterFunc(ctx, func() { interrupted <- time.Now() })()

	// The engine is killed when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := command()

	var exit *exec.ExitError
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil: // The library's error may then panic when printed.
		return &Error{Message: context.Cause(ctx).Error(), Killed: time.Since(<-interrupted) >= e.grace-time.Second}
	case errors.As(err, &exit):
		return &Error{Message: fromProse(err.Error()), Killed: exit.ExitCode() != 1}
	}
	return &Error{Message: err.Error()}
}
