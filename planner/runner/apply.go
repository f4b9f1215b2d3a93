package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/engine"
)

// afterwards bounds the reading of the state after an apply that was interrupted.
const afterwards = 2 * time.Minute

// apply applies the saved plan on the stock engine, and reads the state that it leaves.
func (s *session) apply(ctx context.Context) error {
	// A plan is applied once, whatever comes of it.
	defer os.Remove(s.req.Path(PlanFile))
	if err := s.hooks(ctx, stack.BeforeApply); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	journal, err := beginJournal(s.req.Handle, s.secrets.Text)
	if err != nil {
		return err
	}
	s.log.Printf("apply")
	applied := s.engine.Apply(ctx, s.req.Path(PlanFile), s.req.Spec.Parallelism, journal.observe)
	s.result.Apply = journal.end(applied)
	if engine.HeldLock(applied) != nil {
		s.result.Apply = nil
		return applied
	}
	if engine.Killed(applied) {
		killMarked(s.req.marker())
		applied = fmt.Errorf("the engine was killed: %w", applied)
	}

	reading, stop := context.WithTimeout(context.WithoutCancel(ctx), afterwards)
	defer stop()
	if err := errors.Join(applied, s.rescueUnsaved(), s.pull(reading)); err != nil || s.req.Destroy {
		return err
	}
	return s.hooks(ctx, stack.AfterApply)
}

// rescueUnsaved moves a state that the engine could not write out of the work tree, where the
// next plan would ignore it.
func (s *session) rescueUnsaved() error {
	const name = "errored.tfstate"
	errored := filepath.Join(s.dir, name)
	if _, err := os.Lstat(errored); errors.Is(err, fs.ErrNotExist) || s.tree.IsInput(s.inModule(name)) {
		return nil
	}
	if err := durable.Copy(errored, s.req.Path(UnsavedFile)); err != nil {
		return fmt.Errorf("keep %s: %w", errored, err)
	}
	return os.Remove(errored)
}
