package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"driftless/internal/stack"
	"driftless/planner/runner"
)

const (
	// A pod reports at once what is new, within reason, and otherwise only that it lives.
	reportEvery    = 250 * time.Millisecond
	heartbeatEvery = 2 * time.Second
	// lastChance is how long a pod that is told to stop goes on trying to report.
	lastChance = 5 * time.Minute
)

// PodMain is the process in a Job's pod. It fetches its order, carries it out in the working
// directory and reports. It returns the exit code, which is 0 if the daemon has the result.
func PodMain() int {
	// Every signal comes to one interrupt: a second would make the engine give up its state.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := work(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "driftless runner:", err)
		return 1
	}
	return 0
}

func work(ctx context.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	daemon, err := newUplink(dir, os.Getenv)
	if err != nil {
		return err
	}
	var o order
	fetching, stop := context.WithTimeout(ctx, maxSilence)
	defer stop()
	if err := retry(fetching, false, func() (err error) { o, err = daemon.fetch(fetching); return err }); err != nil {
		// A daemon that restarted in the middle of this is thus told that nothing was done.
		_ = daemon.report(ctx, failed("", stack.ReasonInit, "the Job could not fetch its order: "+err.Error()), nil)
		return fmt.Errorf("fetch the order from %s: %w", daemon.url, err)
	}
	req := o.Request
	result := daemon.whileReporting(ctx, req.Op, o.execute)

	// The result of an apply may hold the only copy of a state, so it waits for a daemon that is away.
	reporting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastChance, giveUp) })
	adoptable := req.Op == runner.OpApply
	if !adoptable {
		time.AfterFunc(maxCall, giveUp)
	}
	if err := retry(reporting, adoptable, func() error { return daemon.report(reporting, result, reportFiles(req.Handle, req.Op)) }); err != nil {
		return fmt.Errorf("report to %s: %w", daemon.url, err)
	}
	return nil
}

func (o *order) execute(ctx context.Context) runner.Result {
	if err := errors.Join(o.equip(ctx), unpack(o.Request.Handle)); err != nil {
		return failed(o.Request.Run, stack.ReasonInit, err.Error())
	}
	req := o.Request
	result := runner.Execute(ctx, req, nil)
	if _, carried := reportFiles(req.Handle, req.Op)[carriedFile]; carried {
		// A plan is of no use without its files, but an apply that is done stays done.
		if err := pack(req.Handle); err != nil && result.Failure == nil && req.Op == runner.OpPlan {
			result.Plan, result.Failure = nil, &runner.Failure{Reason: stack.ReasonPlan, Message: err.Error()}
		}
	}
	return result
}

// whileReporting calls execute, keeps the daemon informed meanwhile, and passes its interrupt on.
func (u *uplink) whileReporting(ctx context.Context, op runner.Op, execute func(context.Context) runner.Result) runner.Result {
	running, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	// Reporting goes on after a signal, for the engine can take minutes to stop.
	reporting, done := context.WithCancel(context.Background())
	var result runner.Result
	go func() {
		defer done()
		result = execute(running)
	}()
	for {
		select {
		case <-reporting.Done():
			return result
		case <-time.After(reportEvery):
		}
		told, err := u.inform(reporting)
		switch {
		case told.Interrupt != "":
			interrupt(errors.New(told.Interrupt))
		case final(err, op.Writes()):
			interrupt(err)
		}
	}
}

// final reports whether an error means that nobody waits for the run. A daemon that has just
// started may not know an apply yet, but will adopt it.
func final(err error, adoptable bool) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.code == http.StatusGone || refused.code == http.StatusRequestEntityTooLarge ||
		refused.code == http.StatusUnauthorized && !adoptable)
}

func retry(ctx context.Context, adoptable bool, attempt func() error) error {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, heartbeatEvery) {
		err := attempt()
		if err == nil || final(err, adoptable) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}
