package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func newExecCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec STACK -- ARGS...",
		Short: "Run a stack's engine by hand, between two snapshots",
		Long: "Run a stack's engine by hand on the daemon's machine, with the stack's backend, variables and\n" +
			"credentials. Reconciling is held off, and the state is snapshotted before and after.\n\nThe exit code is the engine's.",
		Example: "  driftless exec infra/db -- state mv aws_db_instance.old aws_db_instance.main",
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before the engine's arguments", err)
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if a.server != "" { // Nor may another machine say what to run on this one.
			return errors.New("exec works only on the daemon's machine: run it there, without --server")
		}
		return nil
	}
	return a.silentClient(cmd, arity{2, many, 1}, func(ctx context.Context, svc api.Service, args []string) error {
		// Ctrl-C ends the wait for the stack. Once the engine runs it is the engine's alone: this
		// process must live on, and keep the hold, until the engine has saved its state.
		hold, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		detach := context.AfterFunc(ctx, cancel)
		signals := make(chan os.Signal, 1)
		defer signal.Stop(signals)
		var ended error
		err := svc.Exec(hold, stack.ID(args[0]), func(command api.Command) error {
			detach()
			signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			ended = a.runEngine(command, args[1:], signals)
			return ended
		})
		exit, ok := errors.AsType[*exec.ExitError](ended)
		if !ok {
			return err
		}
		if err != nil && !strings.HasSuffix(err.Error(), ended.Error()) { // The daemon repeats the engine's end.
			a.err.trouble("After the engine ended:", err.Error())
		}
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return exitError(128 + int(status.Signal()))
		}
		return exitError(exit.ExitCode())
	})
}

// runEngine sees to it that one signal to stop reaches the engine once, for a second makes it give
// up without saving.
func (a *app) runEngine(command api.Command, args []string, signals <-chan os.Signal) error {
	engine := exec.Command(command.Path, args...)
	engine.Dir, engine.Env = command.Dir, append([]string{}, command.Env...) // A nil Env would inherit ours.
	engine.Stdin, engine.Stdout, engine.Stderr = a.stdin, a.out.Writer, a.err.Writer
	// To read the terminal it must be in our process group, and then Ctrl-C reaches it directly.
	shared := a.interactive()
	engine.SysProcAttr = &syscall.SysProcAttr{Setpgid: !shared}
	if err := engine.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- engine.Wait() }()
	for told := false; ; told = true {
		select {
		case err := <-done:
			return err
		case received := <-signals:
			if !told && (!shared || received == syscall.SIGTERM) {
				_ = engine.Process.Signal(os.Interrupt) // It fails only if the engine has just ended.
			}
		}
	}
}
