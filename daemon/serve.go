package daemon

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"driftless/daemon/config"
	"driftless/internal/stack"
	"driftless/planner/runner"
)

// Serve follows the sources, runs the timers and answers on the listeners until ctx ends. Then it
// starts nothing new, and returns once the applies under way have ended.
func (d *Daemon) Serve(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	servers, err := d.listen()
	if err != nil {
		return err
	}
	runner.KillStrays(string(d.layout))
	d.prime()

	// The loops outlive ctx: snapshots and notifications of the last applies are still to be sent.
	loops, stopLoops := context.WithCancel(context.WithoutCancel(ctx))
	defer d.loops.Wait()
	defer stopLoops()
	defer servers.close()
	d.startLoops(loops)
	servers.serve()
	d.loops.Go(func() {
		// A change to the file is a reload, as the signal is.
		err := config.Watch(loops, d.config(), func() {
			select {
			case hangups <- syscall.SIGHUP:
			default:
			}
		})
		if err != nil && loops.Err() == nil {
			d.log.Warn("cannot watch the configuration, so only SIGHUP reloads it", d.fault(err))
		}
	})
	cfg := d.config()
	d.log.Info("ready", zap.String("data_dir", cfg.DataDir), zap.String("listen", servers.address), zap.Int("workers", workers(cfg.Workers)))
	d.tellSystemd(systemd.SdNotifyReady)

	for ctx.Err() == nil && err == nil {
		select {
		case <-ctx.Done():
		case err = <-servers.failed:
		case <-hangups:
			d.tellSystemd(reloadingNow())
			d.reload()
			d.tellSystemd(systemd.SdNotifyReady)
		}
	}
	d.tellSystemd(systemd.SdNotifyStopping)
	d.log.Info("stopping")
	d.drain()
	return err
}

func (d *Daemon) startLoops(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.serving = ctx
	for _, e := range d.matching(nil) {
		d.reconsider(e, stack.TriggerPush)
	}
	for _, src := range d.sources {
		d.follow(src)
	}
	d.loops.Go(func() { d.backups.Run(ctx, d.replicated) })
	d.loops.Go(func() { d.outbox.Run(ctx) })
	d.loops.Go(func() { d.snapshotOnSchedule(ctx) })
	d.loops.Go(func() { d.keepHouse(ctx) })
	d.loops.Go(func() { d.feedWatchdog(ctx) })
	d.dispatch()
}

func (d *Daemon) tellSystemd(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.log.Warn("cannot notify systemd", d.fault(err))
	}
}

func reloadingNow() string {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // This clock always exists.
	return systemd.SdNotifyReloading + "\nMONOTONIC_USEC=" + strconv.FormatInt(now.Nano()/1000, 10)
}

// feedWatchdog asks for the daemon's lock first, so that a deadlock starves the watchdog.
func (d *Daemon) feedWatchdog(ctx context.Context) {
	interval, err := systemd.SdWatchdogEnabled(false)
	if err != nil || interval == 0 {
		return
	}
	every(ctx, interval/3, func() {
		_ = d.unready()
		d.tellSystemd(systemd.SdNotifyWatchdog)
	})
}

// unready says why the daemon should get no traffic. A source that is down is no reason: people
// then need the pages most.
func (d *Daemon) unready() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.stopping:
		return errors.New("stopping")
	case d.storeFault != nil:
		return errors.New("the database cannot be written")
	}
	return nil
}

func every(ctx context.Context, interval time.Duration, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			do()
		}
	}
}
