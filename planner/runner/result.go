package runner

import (
	"context"
	"errors"
	"strings"
	"time"

	"driftless/internal/line"
	"driftless/internal/stack"
	"driftless/internal/state"
)

// Launcher carries out requests.
type Launcher interface {
	// Run carries out a request. When ctx ends it interrupts the run once, and still waits for it.
	Run(ctx context.Context, req Request) Result
	// Adopt waits in the same way for an apply that an earlier daemon started.
	Adopt(ctx context.Context, h Handle) Result
}

// Result is what a run found and did. Its fields are filled as far as the run got.
type Result struct {
	Format  int         `json:"format"`
	Run     stack.RunID `json:"run"`
	Failure *Failure    `json:"failure,omitempty"`

	// Setup is nil if the work tree could not be initialised.
	Setup *Setup `json:"setup,omitempty"`
	// State is the state that a plan started from, or else the one in StateFile.
	State *state.Summary `json:"state,omitempty"`
	// Plan has no ID yet. Beside a Failure, it holds the changes that the engine refused.
	Plan *stack.Plan `json:"plan,omitempty"`
	// HookEnv and Secrets are for the request that applies the plan.
	HookEnv map[string]string `json:"hook_env,omitempty"`
	Secrets []string          `json:"secrets,omitempty"`

	// Lock is another's lock that stood in the way, or the one that OpUnlock found.
	Lock     *stack.Lock `json:"lock,omitempty"`
	Released bool        `json:"released,omitempty"`
	// Apply is nil unless the engine was started on the plan.
	Apply *Progress `json:"apply,omitempty"`

	Inits       []time.Duration `json:"inits,omitempty"`
	Took        time.Duration   `json:"took,omitempty"`
	Accelerated bool            `json:"accelerated,omitempty"`
	// Fallback says why the accelerator's plan was not used.
	Fallback string `json:"fallback,omitempty"`
}

// Setup is what is known of a stack once it is initialised.
type Setup struct {
	Location stack.Location `json:"location"`
	// LocalState is the path of the state, if the backend is a file.
	LocalState string `json:"local_state,omitempty"`
	// Sealed is set if OpenTofu encrypts the state.
	Sealed bool `json:"sealed,omitempty"`
	// Declared maps the block address of every resource to whether it has prevent_destroy.
	Declared map[stack.Address]bool `json:"declared"`
	Chosen   Choice                 `json:"chosen,omitzero"`
	Warnings []string               `json:"warnings,omitempty"`
}

// Failure says at which step a run failed. Its message holds no secret.
type Failure struct {
	Reason  stack.Reason `json:"reason"`
	Message string       `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

// Err returns the result's failure as an error, or nil.
func (r Result) Err() error {
	if r.Failure == nil {
		return nil
	}
	return r.Failure
}

// maxMessage bounds a failure's message; the log has the rest.
const maxMessage = 1500

// stepError gives an error the reason under which it is reported.
type stepError struct {
	reason stack.Reason
	error
}

func (e stepError) Unwrap() error { return e.error }

// during attributes an error to a step, unless an inner step has claimed it.
func during(reason stack.Reason, err error) error {
	if err == nil || errors.As(err, &stepError{}) {
		return err
	}
	return stepError{reason, err}
}

// failure masks an error before it is shortened: half of a secret would not be recognised.
func failure(ctx context.Context, err error, mask func(string) string) *Failure {
	step := stepError{reason: stack.ReasonInit}
	errors.As(err, &step)
	if ctx.Err() != nil {
		step.reason, err = stack.ReasonCancelled, context.Cause(ctx)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			step.reason = stack.ReasonTimeout
		}
	}
	// The engine wraps its prose, so a secret may be whole only once the lines are joined.
	joined := strings.Join(strings.Fields(mask(err.Error())), " ")
	return &Failure{Reason: step.reason, Message: line.Fit(mask(joined), maxMessage)}
}
