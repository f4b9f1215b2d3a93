package metrics

import (
	"time"

	"driftless/internal/stack"
)

// Phase is a timed part of a run.
type Phase string

// The phases.
const (
	PhaseInit  Phase = "init"
	PhasePlan  Phase = "plan"
	PhaseApply Phase = "apply"
)

func (m *Metrics) nameRuns(f family) {
	m.runs = f.counters("runs_total", "Runs that have ended.", "trigger", "result")
	m.runDuration = f.durations("run_duration_seconds", "Time from a run's start to its end.", "result")
	m.phaseDuration = f.durations("phase_duration_seconds", "Time spent in init, plan or apply.", "phase")
	m.drifts = f.counter("drift_detected_total", "Runs that found resources changed outside the engine.")
	m.corrections = f.counter("drift_corrected_total", "Runs that found drift and applied their plan.")
	m.inits = f.counter("inits_total", "Times that the engine's init was run.")
	m.accelerated = f.counter("accelerator_runs_total", "Plans made through the accelerator.")
	m.fallbacks = f.counters("accelerator_fallbacks_total", "Plans that fell back to the stock engine.", "cause")
	m.queued = f.gauge("queue_depth", "Stacks that wait for a worker.")
	m.busy = f.gauge("workers_busy", "Workers that are running a stack.")
	m.workers = f.gauge("workers", "The most stacks that may run at once.")
	m.queueWait = f.durations("queue_wait_seconds", "Time that a stack waited for a worker.", "trigger")
}

// Run counts a run that has ended.
func (m *Metrics) Run(run stack.Run) {
	m.runs.WithLabelValues(label(run.Trigger), label(run.Result)).Inc()
	m.runDuration.WithLabelValues(label(run.Result)).Observe(max(0, run.Finished.Sub(run.Started).Seconds()))
	if run.Drift == 0 {
		return
	}
	m.drifts.Inc()
	if run.Applied {
		m.corrections.Inc()
	}
}

// Phase times one part of a run. PhaseInit also counts as an init.
func (m *Metrics) Phase(phase Phase, took time.Duration) {
	m.phaseDuration.WithLabelValues(label(phase)).Observe(took.Seconds())
	if phase == PhaseInit {
		m.inits.Inc()
	}
}

// Accelerated counts a plan that the accelerator served.
func (m *Metrics) Accelerated() { m.accelerated.Inc() }

// Fallback counts a plan that left the accelerator for the stock engine. The cause is one of a few
// fixed words, never an error's text.
func (m *Metrics) Fallback(cause string) { m.fallbacks.WithLabelValues(label(cause)).Inc() }

// Queue records how many stacks wait, how many run, and how many may.
func (m *Metrics) Queue(waiting, running, workers int) {
	m.queued.Set(float64(waiting))
	m.busy.Set(float64(running))
	m.workers.Set(float64(workers))
}

// Dequeued times a stack's wait for a worker.
func (m *Metrics) Dequeued(trigger stack.Trigger, waited time.Duration) {
	m.queueWait.WithLabelValues(label(trigger)).Observe(waited.Seconds())
}
