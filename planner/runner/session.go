package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"driftless/internal/redact"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
	"driftless/planner/engine"
	"driftless/planner/worktree"
)

// How long an interrupted engine may take to stop. An apply has requests to finish and state to save.
const (
	readGrace  = 10 * time.Second
	writeGrace = 15 * time.Minute
)

// session is one request being carried out.
type session struct {
	req     Request
	result  Result
	accel   *accelerator.Accelerator
	secrets *redact.Redactor
	log     *Log

	tree *worktree.Tree
	loan *worktree.Loan
	// dir is the root module's directory in the work tree.
	dir    string
	env    map[string]string
	engine *engine.Engine
	// origins pairs the name of each generated file of variables with that of the file it copies.
	origins []string
	setup   setupRecord
}

func newSession(req Request, accel *accelerator.Accelerator) *session {
	s := &session{req: req, accel: accel, secrets: req.Redactor(), result: Result{Format: Format, Run: req.Run}}
	s.log = OpenLog(req.Log, s.secrets)
	return s
}

// prepare brings the work tree to the request's inputs, and initialises it if it is not.
func (s *session) prepare(ctx context.Context) (err error) {
	if s.req.Format != Format {
		return fmt.Errorf("the request has format %d, and this runner reads format %d: run one version of driftless", s.req.Format, Format)
	}
	if err := s.checkOut(); err != nil {
		return err
	}
	if err := s.buildEnv(); err != nil {
		return err
	}
	grace := readGrace
	if s.req.Op.Writes() {
		grace = writeGrace
	}
	if s.engine, err = engine.New(s.req.Engine.Path, s.dir, s.env, s.log, grace); err != nil {
		return err
	}
	if s.req.HookEnv == nil {
		if err := s.hooks(ctx, stack.BeforeInit); err != nil {
			return err
		}
	}
	if err := s.initialise(ctx); err != nil {
		return s.advise(err)
	}
	return nil
}

func (s *session) checkOut() (err error) {
	if err := os.MkdirAll(filepath.Dir(s.req.Path(PlanFile)), 0o700); err != nil {
		return err
	}
	if s.tree, err = worktree.Open(s.req.Home); err != nil {
		return err
	}
	if s.loan, err = s.tree.Borrow(); err != nil {
		return err
	}
	s.dir = s.tree.Path(s.req.Spec.Module)
	if err := s.rescueUnsaved(); err != nil {
		return err
	}
	// An apply must find the files as its plan and hooks left them, so only a plan resets them.
	if s.req.Op == OpPlan || !s.tree.Holds(s.req.Digest) {
		if err := s.tree.Sync(s.req.Archive, s.req.Digest); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(s.dir, 0o755), os.MkdirAll(s.tree.Path(s.req.Spec.Dir), 0o755)); err != nil {
		return err
	}
	return s.loan.Link(s.req.Checkout, s.req.Links)
}

func (s *session) fail(ctx context.Context, err error) {
	if ctx.Err() != nil || engine.Killed(err) {
		killMarked(s.req.marker())
	}
	s.result.Lock = engine.HeldLock(err)
	s.result.Failure = failure(ctx, err, func(text string) string { return strings.NewReplacer(s.origins...).Replace(s.secrets.Text(text)) })
}

func (s *session) close() {
	err := os.RemoveAll(s.scratch())
	if s.loan != nil {
		err = errors.Join(err, s.loan.Return())
	}
	if err != nil {
		s.log.Printf("tidy the work tree: %v", err)
	}
	s.log.Close()
}

// scratch is a path in the private folder that lasts as long as the session.
func (s *session) scratch(name ...string) string {
	return filepath.Join(append([]string{s.req.Home, "scratch"}, name...)...)
}

func (s *session) writeScratch(name, content string) (string, error) {
	return s.scratch(name), os.WriteFile(s.scratch(name), []byte(content), 0o600)
}
