package reconcile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"driftless/backups"
	"driftless/daemon/config"
	"driftless/daemon/store"
	"driftless/internal/redact"
	"driftless/internal/stack"
	"driftless/metrics"
	"driftless/planner"
	"driftless/planner/runner"
	"driftless/planner/versions"
)

// The causes with which the daemon ends a turn's context.
var (
	ErrCancelled = errors.New("the run was cancelled")
	ErrShutdown  = errors.New("the daemon was stopping")
)

// Tools is what every turn works with. A reload makes new ones, and a turn keeps those it began with.
type Tools struct {
	Config   *config.Config
	Site     planner.Site
	Engines  *versions.Finder
	Launcher runner.Launcher
	Backups  *backups.Store
	Metrics  *metrics.Metrics
	// Secrets masks those of the configuration.
	Secrets *redact.Redactor
}

// Fleet is the daemon as one turn sees it: the other stacks, and the record.
type Fleet interface {
	// Save makes the turn's ledger durable, together with a change of the turn's own.
	Save(t *Turn, change store.Change) error
	// Show publishes what the turn is doing.
	Show(t *Turn, activity stack.Activity)
	// MayApply is false once the stack is paused or the daemon is stopping.
	MayApply(t *Turn) bool
	// Obstacle says which other stack this one has to wait for, or returns "".
	Obstacle(id stack.ID) string
	// Claim reserves a state location for a stack, unless it returns another that has it, or that
	// has the state of this lineage at another address of its server.
	Claim(id stack.ID, at stack.Location, lineage string) (owner stack.ID)
	// Departed returns the stacks that git no longer asks for, and that the heir may have moved from.
	Departed(heir stack.ID) []store.Record
	// Borrow calls use with another stack's turn.
	Borrow(ctx context.Context, id stack.ID, use func(*Turn) error) error
}

// Turn is one stack's exclusive spell of work. It has its own copy of the record, and the ledger
// in it counts once it is saved.
type Turn struct {
	Tools
	Fleet Fleet
	store.Record
	Target Target
	Run    stack.Run
	// Approval is the person's word that this turn was started for.
	Approval *store.Approval
	// Proposal is the saved plan that waits for an approval, passed from one turn to the next.
	Proposal *Proposal

	// Passed is set once Approval has met the plan that it names.
	Passed bool
	// Pause asks the daemon to pause the stack when it saves the turn.
	Pause *store.Pause

	// standing is the ledger as a drift check found it.
	standing *store.Ledger
	// ran is set once there is something to put in the history.
	ran     bool
	dropped bool
	plan    *stack.Plan
}

// NewRun starts the record of a run.
func NewRun(id stack.ID, trigger stack.Trigger, actor string) stack.Run {
	const length = 12
	return stack.Run{
		ID: stack.RunID(strings.ToLower(rand.Text()[:length])), Stack: id, Trigger: trigger, Actor: actor,
		Result: stack.ResultRunning, Started: time.Now().UTC(),
	}
}

func (t *Turn) handle() runner.Handle {
	return runner.Handle{Stack: t.ID, Run: t.Run.ID, Home: t.Site.Home(t.ID)}
}

// save makes the ledger durable in the middle of a turn.
func (t *Turn) save() error { return t.Fleet.Save(t, store.Change{}) }

// logf adds a line to the run's log.
func (t *Turn) logf(format string, args ...any) {
	log := runner.OpenLog(t.logPath(), t.Secrets)
	defer log.Close()
	log.Printf(format, args...)
}

// logPath is empty for a turn that is no run, such as a scheduled snapshot.
func (t *Turn) logPath() string {
	if t.Run.Trigger == "" {
		return ""
	}
	return t.Site.Log(t.Run.ID)
}

// launch carries out one operation, and counts what it took.
func (t *Turn) launch(ctx context.Context, req runner.Request, op runner.Op) runner.Result {
	req.Op = op
	result := t.Launcher.Run(ctx, req)
	t.measure(op, result)
	return result
}

func (t *Turn) measure(op runner.Op, result runner.Result) {
	for _, took := range result.Inits {
		t.Metrics.Phase(metrics.PhaseInit, took)
	}
	if phase, timed := map[runner.Op]metrics.Phase{runner.OpPlan: metrics.PhasePlan, runner.OpApply: metrics.PhaseApply}[op]; timed && result.Took > 0 {
		t.Metrics.Phase(phase, result.Took)
	}
	if result.Accelerated {
		t.Metrics.Accelerated()
	}
	if result.Fallback != "" && op == runner.OpPlan {
		t.Metrics.Fallback(result.Fallback)
	}
}

// halt ends a run that has not failed, and is not in sync either.
type halt struct {
	stack.Condition
	// retry asks for another run after a backoff, and until for one at a set time.
	retry bool
	until time.Time
}

func (h *halt) Error() string { return h.Message }

func halted(status stack.Status, reason stack.Reason, format string, args ...any) *halt {
	return &halt{Condition: stack.Condition{Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func (h *halt) retried() *halt {
	h.retry = true
	return h
}

// failed gives an error of the daemon's own a reason.
func failed(reason stack.Reason, format string, args ...any) error {
	return &runner.Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
