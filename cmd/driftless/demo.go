package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"driftless/cmd/driftless/sample"
	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/config"
)

func newDemoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run the daemon on a sample repository: a push, a drift and a refusal",
		Long: "Run the daemon on a sample repository in a temporary folder. It needs tofu or terraform, and no\n" +
			"cloud account. At a terminal it stays up until Ctrl-C, so that you can look at the pages.",
		Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			dir, err := os.MkdirTemp("", "driftless-demo-")
			if err != nil {
				return err
			}
			return errors.Join(a.demo(ctx, dir), sample.Remove(dir))
		},
	}
}

func (a *app) demo(ctx context.Context, dir string) (err error) {
	// The repository is served until the daemon has stopped asking for it.
	serving, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	defer withdraw()
	world, err := sample.New(serving, dir)
	if err != nil {
		return fmt.Errorf("lay out the sample: %w", err)
	}
	cfg, err := config.Load(world.Config)
	if err != nil {
		return err
	}
	d, err := openDaemon(ctx, cfg, newLogger(a.err, zap.WarnLevel, false))
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(api.WithActor(ctx, "demo"))
	served := make(chan error, 1)
	go func() {
		defer end()
		served <- d.Serve(ctx)
	}()
	defer func() {
		end()
		err = closeAfter(errors.Join(err, <-served), d)
	}()

	if err := (&tour{app: a, svc: d, world: world}).run(ctx); err != nil {
		return err
	}
	a.out.printf("\n%s\n  %s\n", a.out.paint(bold, "Sign in to the pages, and approve or reject that plan:"),
		access.SignInLink("http://"+cfg.Listen, cfg.Tokens[0]))
	if !a.out.terminal {
		a.out.printf("\nThe demo ends here, and its link with it. At a terminal it stays up until Ctrl-C.\n")
		return nil
	}
	a.out.printf("\n%s\n  export DRIFTLESS_CONFIG=%q\n  driftless status\n\nCtrl-C ends the demo and deletes its folder.\n",
		a.out.paint(bold, "Or use the commands, in another terminal:"), world.Config)
	<-ctx.Done()
	return nil
}
