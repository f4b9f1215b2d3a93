package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
)

// action is the body of a command that is a client of the API.
type action func(ctx context.Context, svc api.Service, args []string) error

// arity is how many arguments a command takes, and how many of the first ones are stacks.
type arity struct{ least, most, stacks int }

const many = 1 << 30

func oneStack() arity   { return arity{1, 1, 1} }
func someStacks() arity { return arity{1, many, many} }
func anyStacks() arity  { return arity{0, many, many} }

// client completes a command that needs the daemon: its arguments, their completion, and --json.
func (a *app) client(cmd *cobra.Command, takes arity, act action) *cobra.Command {
	return a.withJSON(a.silentClient(cmd, takes, act))
}

// silentClient is client for a command that prints no data of its own.
func (a *app) silentClient(cmd *cobra.Command, takes arity, act action) *cobra.Command {
	cmd.Args = argsBetween(takes.least, takes.most)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= takes.stacks {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.stackNames(cmd.Context(), prefix), cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withService(cmd.Context(), func(ctx context.Context, svc api.Service) error {
			return withSuggestion(ctx, svc, act(ctx, svc, args), args[:min(len(args), takes.stacks)], takes.stacks == many)
		})
	}
	return cmd
}

// running returns a client of the daemon that the flags point to, whether or not it answers.
func (a *app) running() (*api.Client, error) {
	if a.server != "" {
		return api.Connect(a.server, os.Getenv("DRIFTLESS_TOKEN"))
	}
	socket, err := config.FindSocket(a.configPath)
	if err != nil {
		return nil, err
	}
	return api.Dial(socket), nil
}

// stackNames asks only a daemon that runs: a key press should not open the data directory.
func (a *app) stackNames(ctx context.Context, prefix string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	client, err := a.running()
	if err != nil {
		return nil
	}
	status, _ := client.Status(ctx, nil) // A shell has no place for the error.
	for _, st := range status.Stacks {
		if id := string(st.ID); strings.HasPrefix(id, prefix) && id == clean(id) {
			names = append(names, cobra.CompletionWithDesc(id, clean(st.Status)))
		}
	}
	return names
}

// outlivesUs reports whether a daemon goes on with queued work after this command. If the command
// serves itself nobody would, so it has to wait.
func outlivesUs(svc api.Service) bool {
	_, remote := svc.(*api.Client)
	return remote
}

// group is a command that only holds others. Left alone, cobra would answer a misspelt one with
// its help and exit code 0.
func group(cmd *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
}

// argument is the one at the index, or "" if it was left out.
func argument(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}

// onStack is the action of a command that calls one method on one stack, and prints where it then stands.
func (a *app) onStack(method func(api.Service, context.Context, stack.ID) (api.Stack, error)) action {
	return func(ctx context.Context, svc api.Service, args []string) error {
		st, err := method(svc, ctx, stack.ID(args[0]))
		if err != nil {
			return err
		}
		return a.printStack(st)
	}
}

// onStacks is onStack for a method that takes patterns.
func (a *app) onStacks(method func(api.Service, context.Context, []string) ([]api.Stack, error)) action {
	return func(ctx context.Context, svc api.Service, args []string) error {
		stacks, err := method(svc, ctx, args)
		if err != nil {
			return err
		}
		return a.printStacks(stacks)
	}
}
