package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"driftless/internal/state"
	"driftless/planner/engine"
)

// pull copies the backend's state to StateFile, and summarises it.
func (s *session) pull(ctx context.Context) error {
	if err := errors.Join(s.hideState(), s.copyState(ctx)); err != nil {
		return fmt.Errorf("read the state: %w", err)
	}
	summary, err := state.ReadFile(s.req.Path(StateFile))
	if err != nil {
		return fmt.Errorf("read the state at %s: %w", s.result.Setup.Location, err)
	}
	s.keepState(summary)
	return nil
}

func (s *session) copyState(ctx context.Context) error {
	out, err := os.OpenFile(s.req.Path(StateFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if local := s.result.Setup.LocalState; local != "" && !s.result.Setup.Sealed {
		in, err := os.Open(local)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		defer in.Close()
		_, err = out.ReadFrom(in)
		return err
	}
	// Reading state needs no provider, but unless they are reattached the engine hashes them all.
	front := s.front(ctx, true)
	defer front.close()
	if err := s.engine.Pull(ctx, front.env(), out); err != nil {
		return err
	}
	return out.Close()
}

// keepState puts a state in the result. An output that repeats a secret is a secret, marked or not.
func (s *session) keepState(summary state.Summary) {
	for name, output := range summary.Outputs {
		if text := string(output.JSON); s.secrets.Text(text) != text {
			output.Sensitive = true
			summary.Outputs[name] = output
		}
	}
	for _, output := range summary.Outputs {
		if output.Sensitive {
			s.secrets.AddJSON(output.JSON)
		}
	}
	s.result.State = &summary
}

func (s *session) push(ctx context.Context) error {
	s.log.Printf("write the state to %s", s.result.Setup.Location)
	if err := s.engine.Push(ctx, s.req.Path(PushFile), s.req.Force); err != nil {
		return err
	}
	return s.pull(ctx)
}

func (s *session) unlock(ctx context.Context) error {
	err := s.engine.TryLock(ctx)
	lock := engine.HeldLock(err)
	if lock == nil {
		return err
	}
	s.result.Lock = lock
	named, own := lock.ID != "" && lock.ID == s.req.LockID, s.req.Dead != nil && s.req.Dead.Covers(*lock)
	if !named && !own {
		return nil
	}
	s.log.Printf("release lock %s of %s", lock.ID, lock.Who)
	if err := s.engine.Unlock(ctx, lock.ID); err != nil {
		return err
	}
	s.result.Released = true
	return nil
}
