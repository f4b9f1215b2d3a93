package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"driftless/planner/accelerator"
	"driftless/planner/engine"
)

// front is the accelerator's front for some engine commands. Without one they run on the stock engine.
type front struct{ *accelerator.Front }

func (s *session) front(ctx context.Context, stateOnly bool) front {
	if !s.req.Accelerate || s.accel == nil {
		return front{}
	}
	started, err := s.accel.Start(ctx, accelerator.Run{
		ModuleDir: s.dir, DataDir: s.req.DataDir(), ModuleDirs: s.setup.ModuleDirs, StateTypes: s.req.StateTypes,
		Env: s.env, Secret: slices.AppendSeq(slices.Clone(s.req.SecretEnv), maps.Keys(s.result.HookEnv)), Log: s.log, StateOnly: stateOnly,
	})
	if err != nil {
		if !errors.Is(err, accelerator.ErrStandAside) {
			s.result.Fallback = accelerator.Cause(err)
			s.log.Printf("going on without the accelerator: %v", err)
		}
		return front{}
	}
	return front{started}
}

func (f front) env() engine.Extra {
	if f.Front == nil {
		return nil
	}
	return engine.Extra{"TF_REATTACH_PROVIDERS": f.Reattach()}
}

func (f front) close() {
	if f.Front != nil {
		f.Close()
	}
}
