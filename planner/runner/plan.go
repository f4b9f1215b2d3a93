package runner

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"driftless/internal/stack"
	"driftless/internal/state"
	"driftless/planner/accelerator"
	"driftless/planner/engine"
)

// plan saves a plan, and says what it changes and which state it started from.
func (s *session) plan(ctx context.Context) error {
	if err := s.hooks(ctx, stack.BeforePlan); err != nil {
		return err
	}
	var err error
	if !s.planAccelerated(ctx) {
		_, err = s.planWith(ctx, nil)
	}
	if err != nil && s.result.Plan == nil && ctx.Err() == nil && len(s.result.Inits) == 0 && s.initSuspect(err) {
		s.log.Printf("what init left may be at fault, so initialising and planning again")
		if err = s.reinitialise(ctx); err == nil {
			_, err = s.planWith(ctx, nil)
		}
	}
	if err == nil {
		err = s.readPlannedState(ctx)
	}
	if err != nil {
		return s.advise(err)
	}
	if err := s.hooks(ctx, stack.AfterPlan); err != nil || !s.req.Verify || !s.nothingToApply() {
		return err
	}
	return s.hooks(ctx, stack.AfterApply)
}

// initSuspect reports whether another init may cure a plan's failure: a stored provider is damaged,
// or the engine asks for one, as it does when a type in the state needs a provider that the code does not.
func (s *session) initSuspect(err error) bool {
	return s.result.Fallback == "checksum" || strings.Contains(err.Error(), string(s.req.Engine.Engine)+" init")
}

func (s *session) nothingToApply() bool {
	plan := s.result.Plan
	heeded := func(c stack.Change) bool { return !c.Address.MatchesAny(s.req.Ignored) }
	return plan.Empty() || len(plan.Changes) > 0 && !slices.ContainsFunc(plan.Changes, heeded)
}

// planAccelerated reports whether it made a plan that can stand for the stock engine's.
func (s *session) planAccelerated(ctx context.Context) bool {
	if s.req.Destroy { // Such a plan cannot tell an object that is gone from a false read.
		return false
	}
	front := s.front(ctx, false)
	defer front.close()
	if front.Front == nil {
		return false
	}
	report, err := s.planWith(ctx, front.env())
	switch {
	case ctx.Err() != nil:
		return false
	case front.Err() != nil:
		s.result.Fallback = accelerator.Cause(front.Err())
	case report.MissingSchema:
		s.result.Fallback = "missing_type"
	case err != nil:
		s.result.Fallback = "engine_error"
	case slices.ContainsFunc(s.result.Plan.Drift, func(c stack.Change) bool { return c.Action == stack.Delete }):
		// An apply does not refresh, so it would not catch a false read.
		s.result.Fallback = "resource_gone"
	default:
		s.result.Accelerated = true
		return true
	}
	s.log.Printf("planning again without the accelerator (%s)", s.result.Fallback)
	return false
}

func (s *session) planWith(ctx context.Context, extra engine.Extra) (engine.Report, error) {
	s.result.Plan = nil
	file := s.req.Path(PlanFile)
	// The engine keeps the mode of a file that exists, and would make a new one readable by all.
	if err := errors.Join(os.RemoveAll(s.req.Path(PlanJSON)), os.WriteFile(file, nil, 0o600)); err != nil {
		return engine.Report{}, err
	}
	s.log.Printf("plan")
	changes, report, planned := s.engine.Plan(ctx, extra, engine.PlanOptions{
		File: file, Parallelism: s.req.Spec.Parallelism, Destroy: s.req.Destroy,
	})
	if planned != nil {
		// A plan that prevent_destroy refuses is saved all the same, with the offending change.
		if info, err := os.Stat(file); err == nil && info.Size() > 0 && extra == nil && ctx.Err() == nil {
			_ = s.show(ctx, nil) // The plan's own error is the one to report.
		}
		return report, planned
	}
	if changes || len(s.req.Spec.Hooks) > 0 {
		return report, s.show(ctx, extra)
	}
	s.result.Plan = &stack.Plan{Changes: []stack.Change{}, Outputs: []stack.Change{}, Drift: []stack.Change{}}
	return report, nil
}

func (s *session) show(ctx context.Context, extra engine.Extra) error {
	out, err := os.OpenFile(s.req.Path(PlanJSON), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := s.engine.Show(ctx, extra, s.req.Path(PlanFile), out); err != nil {
		return err
	}
	s.result.Plan, s.result.Secrets, err = engine.Changes(out, s.secrets)
	return err
}

// readPlannedState takes the state out of the saved plan, which spares a process and a request
// to the backend. A plan that OpenTofu has encrypted is no zip file, so then the backend is asked.
func (s *session) readPlannedState(ctx context.Context) error {
	saved, err := zip.OpenReader(s.req.Path(PlanFile))
	if errors.Is(err, zip.ErrFormat) && s.result.Setup.Sealed {
		return s.pull(ctx)
	}
	if err != nil { // Of a plan that ran remotely, the file is only a bookmark.
		return fmt.Errorf("the engine saved no plan on this machine: %w", err)
	}
	defer saved.Close()
	summary, err := state.ReadPlan(saved)
	if err == nil {
		s.keepState(summary)
	}
	return err
}
