package kube

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"driftless/internal/durable"
	"driftless/internal/redact"
	"driftless/internal/stack"
	"driftless/planner/runner"
)

const (
	// maxStart is how long a pod may take to be scheduled, pull its image and call.
	maxStart = 15 * time.Minute
	// maxSilence is how long a pod that Kubernetes thinks alive may go unheard, as on a dead node.
	maxSilence = 5 * time.Minute
	// lookEvery is how often the cluster is asked about a run. A result never waits for that.
	lookEvery = 2 * time.Second
)

// record is what the next daemon needs to adopt a Job. It holds nothing of the request.
type record struct {
	Format    int         `json:"format"`
	Run       stack.RunID `json:"run"`
	Op        runner.Op   `json:"op"`
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	Key       runKey      `json:"key"`
	Log       string      `json:"log"`
	// Pod is the claim that was granted, or empty while nothing can have been done.
	Pod string `json:"pod"`
}

// run is the daemon's side of one Job.
type run struct {
	handle runner.Handle
	// order is nil for a run that was adopted.
	order *order
	ended chan struct{}

	// mu guards what follows, but for the record's fields other than Pod, which never change.
	mu sync.Mutex
	record
	heard       time.Time
	logged      int64
	detail      string
	interrupted string
	result      runner.Result
}

func newRun(h runner.Handle, rec record, o *order) *run {
	return &run{handle: h, record: rec, order: o, ended: make(chan struct{}), heard: time.Now()}
}

// remember stores the record of an apply. Any other run is just made again.
func (r *run) remember() error {
	if r.Op != runner.OpApply {
		return nil
	}
	return durable.WriteJSON(r.handle.Path(RecordFile), r.record)
}

// clear removes the files of earlier runs that could be taken for this one's.
func (r *run) clear() (err error) {
	stale := []runner.File{runner.StateFile}
	switch r.Op {
	case runner.OpPlan:
		stale = append(stale, runner.PlanFile, runner.PlanJSON)
	case runner.OpApply:
		stale = append(stale, runner.ResultFile, runner.JournalFile)
	}
	for _, file := range stale {
		err = errors.Join(err, os.RemoveAll(r.handle.Path(file)))
	}
	return err
}

func (r *run) over() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// end gives the run its result, unless it has one. The caller holds mu, or is alone.
func (r *run) end(result runner.Result) {
	if !r.over() {
		r.result = result
		close(r.ended)
	}
}

// endUnclaimed fails a run that no pod has begun, after which none can.
func (r *run) endUnclaimed(reason stack.Reason, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Pod == "" {
		r.end(failed(r.Run, reason, message))
	}
}

// interrupt is passed to the pod when it next calls.
func (r *run) interrupt(cause error) {
	r.endUnclaimed(stack.ReasonCancelled, cause.Error())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interrupted = cause.Error()
}

// watch ends the run if its pod will never report.
func (r *run) watch(sight func(r *run, since time.Time) (sighting, error)) {
	for {
		since := time.Now()
		select {
		case <-r.ended:
			return
		case <-time.After(lookEvery):
		}
		seen, err := sight(r, since)
		if err != nil {
			seen = sighting{alive: true, detail: "the cluster does not say: " + err.Error()}
		}
		r.judge(seen, time.Now())
	}
}

func (r *run) judge(seen sighting, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over() {
		return
	}
	if seen.detail != "" && seen.detail != r.detail {
		r.detail = seen.detail
		r.note("Job %s/%s: %s", r.Namespace, r.Name, seen.detail)
	}
	switch silence := now.Sub(r.heard); {
	case !seen.alive:
		r.giveUp(seen.exited, "ended without a result", "it was deleted")
	case r.Pod == "" && silence > maxStart:
		r.giveUp(false, fmt.Sprintf("did not start in %s", maxStart), "see `kubectl get events -n "+r.Namespace+"`")
	case r.Pod != "" && silence > maxSilence:
		r.giveUp(false, fmt.Sprintf("has not been heard for %s", maxSilence), "its node may be down")
	}
}

func (r *run) giveUp(dead bool, what, guess string) {
	if r.detail != "" {
		guess = r.detail
	}
	message := fmt.Sprintf("Job %s/%s %s: %s", r.Namespace, r.Name, what, guess)
	switch {
	case r.Pod == "":
		r.end(failed(r.Run, stack.ReasonInit, message))
	case r.Op == runner.OpApply:
		r.end(lost(r.handle, dead, message))
	default:
		r.end(failed(r.Run, stack.ReasonPlan, message))
	}
}

// note adds a line to the run's log.
func (r *run) note(format string, args ...any) {
	log := runner.OpenLog(r.Log, &redact.Redactor{})
	defer log.Close()
	log.Printf(format, args...)
}
