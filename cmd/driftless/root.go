package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The exit codes. `exec` passes on the engine's instead.
const (
	exitOK      = 0
	exitFailure = 1
	exitWaiting = 2
)

// exitError ends the program with a code, when all that there is to say has been printed.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// failIf ends a command that has printed its result: with err if printing failed, else with the
// failure that the result may hold.
func failIf(err error, failed bool) error {
	if err == nil && failed {
		return exitError(exitFailure)
	}
	return err
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "driftless",
		Short: "Keep infrastructure equal to what git says",
		Long: "driftless watches repositories, plans each Terraform or OpenTofu directory that holds a\n" +
			"driftless.hcl, applies what is safe, holds what is not, and snapshots state.\n\n" +
			"Exit codes: 0 done; 1 a failure; 2 something waits for a person or another stack.",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: refuseEmptyFlags,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configPath, "config", "", "configuration `file` (default $DRIFTLESS_CONFIG, else /etc/driftless/config.hcl)")
	flags.StringVar(&a.server, "server", "", "`URL` of a daemon elsewhere, reached with $DRIFTLESS_TOKEN")

	addGroup(root, "Run:",
		newServeCommand(a),
		newDemoCommand(a),
	)
	addGroup(root, "Look:",
		newStatusCommand(a),
		newPlanCommand(a),
		newRunsCommand(a),
		newLogsCommand(a),
		newOutputsCommand(a),
	)
	addGroup(root, "Steer:",
		newSyncCommand(a),
		newApproveCommand(a),
		newRejectCommand(a),
		newCancelCommand(a),
		newPauseCommand(a),
		newResumeCommand(a),
		newUpgradeCommand(a),
		newDestroyCommand(a),
		newForgetCommand(a),
		newUnprotectCommand(a),
	)
	addGroup(root, "Work on state:",
		newSnapshotsCommand(a),
		newRestoreCommand(a),
		newAcceptStateCommand(a),
		newUnlockCommand(a),
		newExecCommand(a),
	)
	addGroup(root, "In a checkout, with no daemon:",
		newInitCommand(a),
		newValidateCommand(a),
		newInputsCommand(a),
		newAffectedCommand(a),
		newConvertCommand(a),
		newVersionCommand(a),
	)
	return root
}

func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// refuseEmptyFlags keeps an unset shell variable from meaning the default: the daemon on this
// machine, the newest snapshot, any plan. Only a reason decides nothing.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" && flag.Name != "reason" {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

// addGroup lists commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// run carries out one command line, and returns its exit code.
func run(ctx context.Context, a *app, args []string) int {
	root := newRoot(a)
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	a.err.printf("%s %s\n", a.err.paint(red, "error:"), cleanLines(err.Error()))
	return exitFailure
}
