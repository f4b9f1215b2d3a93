package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"go.uber.org/zap"

	"driftless/daemon"
	"driftless/daemon/api"
	"driftless/daemon/config"
)

// lockPatience is how long to wait for a data directory that another command has open, or whose
// daemon is about to answer.
const lockPatience = 10 * time.Second

// errAnswers says that a daemon holds the data directory, and answers on its socket.
var errAnswers = errors.New("a daemon already runs")

// withService calls use with the daemon that runs or, if none does, with one opened for the purpose.
func (a *app) withService(ctx context.Context, use func(context.Context, api.Service) error) error {
	if a.server != "" {
		client, err := a.running()
		if err != nil {
			return err
		}
		return use(ctx, client)
	}
	socket, err := config.FindSocket(a.configPath)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run this as the daemon's user, or use --server", err)
	} else if err != nil {
		return err
	}
	if api.Probe(ctx, socket) != nil {
		if err := checkOwner(socket); err != nil {
			return err
		}
		if err := a.serveSelf(ctx, use); !errors.Is(err, errAnswers) {
			return err
		}
	}
	return use(ctx, api.Dial(socket))
}

// checkOwner lets only the data directory's owner open it: files made by anyone else, root included,
// would be closed to the daemon. It needs none of the secrets that the configuration reads.
func checkOwner(socket string) error {
	dir := filepath.Dir(socket)
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("cannot reach a daemon at %s, and %s belongs to %s: run this as that user, or use --server", socket, dir, api.UserName(owner))
	}
	return nil
}

// serveSelf stands in for the daemon for one command, with no timers or listeners.
func (a *app) serveSelf(ctx context.Context, use func(context.Context, api.Service) error) (err error) {
	cfg, err := config.Find(a.configPath)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	d, err := openDaemon(ctx, cfg, newLogger(a.err, zap.WarnLevel, false))
	if err != nil {
		return err
	}
	defer func() { err = closeAfter(err, d) }()
	if err := d.MustServe(); err != nil {
		return err
	}
	err = use(api.WithActor(ctx, api.UserName(os.Geteuid())), d)
	if _, silent := errors.AsType[exitError](err); err != nil && !silent && ctx.Err() != nil {
		a.err.printf("Interrupted. Plans stop now; applies that have started may finish, for up to %s.\n", cfg.ShutdownGrace)
		return exitError(exitFailure)
	}
	return err
}

// closeAfter closes the daemon. A failure to do so is not hidden behind a mere exit code.
func closeAfter(err error, d *daemon.Daemon) error {
	closing := d.Close()
	if _, silent := errors.AsType[exitError](err); silent && closing != nil {
		return closing
	}
	return errors.Join(err, closing)
}

// untilSignal ends the context on SIGINT or SIGTERM. Further signals are swallowed until stop,
// so that impatience cannot cut a drain short.
func untilSignal(ctx context.Context) (_ context.Context, stop func()) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// openDaemon takes the data directory, waiting a little for a holder that does not answer.
func openDaemon(ctx context.Context, cfg *config.Config, log *zap.Logger) (*daemon.Daemon, error) {
	giveUp := time.After(lockPatience)
	for {
		d, err := daemon.Open(cfg, log)
		if !errors.Is(err, daemon.ErrLocked) {
			return d, err
		}
		if api.Probe(ctx, cfg.Socket()) == nil {
			return nil, fmt.Errorf("%w on %s; stop it, or choose another data_dir", errAnswers, cfg.DataDir)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			return nil, fmt.Errorf("%s is held by a process that does not answer on %s: another command, or a daemon that is starting or stopping; try again when it is done",
				cfg.DataDir, cfg.Socket())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
