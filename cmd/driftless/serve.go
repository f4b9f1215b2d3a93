package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"driftless/daemon/config"
)

func newServeCommand(a *app) *cobra.Command {
	var level string
	cmd := &cobra.Command{
		Use:   "serve [REPO]",
		Short: "Run the daemon",
		Long: "Run the daemon. With REPO, a repository's URL or path, it needs no configuration file: data is\n" +
			"kept in your state directory, and the engine gets your environment.\n\n" +
			"SIGTERM or SIGINT lets applies finish, and then stops it. SIGHUP reloads the configuration.",
		Args: argsBetween(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			threshold, err := zapcore.ParseLevel(level)
			if err != nil {
				return fmt.Errorf("--log-level is debug, info, warn or error, and not %q", level)
			}
			cfg, err := a.servedConfig(args)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			d, err := openDaemon(ctx, cfg, newLogger(a.err, threshold, !a.err.terminal))
			if err != nil {
				return err
			}
			return closeAfter(d.Serve(ctx), d)
		},
	}
	cmd.Flags().StringVar(&level, "log-level", "info", "debug, info, warn or error")
	return cmd
}

func (a *app) servedConfig(args []string) (*config.Config, error) {
	switch {
	case len(args) == 0:
		cfg, err := config.Find(a.configPath)
		if err == nil && cfg.Path == "" && len(cfg.Sources) == 0 {
			return nil, errors.New("there is nothing to serve: name a repository, or give --config")
		}
		return cfg, err
	case a.configPath != "":
		return nil, errors.New("give a repository or --config, not both: a configuration names its own sources")
	}
	if err := config.CheckUnshadowed(); err != nil {
		return nil, err
	}
	return config.ForRepository(args[0])
}
