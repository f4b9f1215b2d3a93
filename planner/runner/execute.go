package runner

import (
	"context"
	"fmt"
	"time"

	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// Execute carries out a request in this process. The accelerator is used only if the request asks for it.
func Execute(ctx context.Context, req Request, accel *accelerator.Accelerator) Result {
	s := newSession(req, accel)
	defer s.close()
	ctx, stop := context.WithTimeoutCause(ctx, req.Spec.Timeout,
		fmt.Errorf("the %s took longer than its timeout of %s", req.Op, req.Spec.Timeout))
	defer stop()

	err := s.prepare(ctx)
	if err == nil {
		started := time.Now()
		err = s.do(ctx)
		s.result.Took = time.Since(started)
	}
	if err != nil {
		s.fail(ctx, err)
	}
	return s.result
}

func (s *session) do(ctx context.Context) error {
	switch s.req.Op {
	case OpPlan:
		return during(stack.ReasonPlan, s.plan(ctx))
	case OpApply:
		return during(stack.ReasonApply, s.apply(ctx))
	case OpPull:
		return during(stack.ReasonPlan, s.pull(ctx))
	case OpPush:
		return during(stack.ReasonApply, s.push(ctx))
	case OpUnlock:
		return during(stack.ReasonPlan, s.unlock(ctx))
	}
	return fmt.Errorf("unknown operation %q", s.req.Op)
}

// Lend initialises the work tree as for a run, and calls use with the directory and environment
// in which a person can run the engine.
func Lend(ctx context.Context, req Request, use func(dir string, env []string) error) error {
	s := newSession(req, nil)
	defer s.close()
	if err := s.prepare(ctx); err != nil {
		s.fail(ctx, err)
		return s.result.Failure
	}
	delete(s.env, markerVariable) // What a person starts is not ours to kill.
	// The command may be an init of another kind, and may change things even if it fails.
	if err := s.forgetInit(); err != nil {
		return err
	}
	return use(s.dir, environ(s.env))
}
