package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/runner"
)

// Jobs is a runner.Launcher that carries out each request as a Kubernetes Job.
type Jobs struct {
	connect  func() (*Client, error)
	config   func() (*Config, error)
	local    runner.Launcher
	surveyor surveyor
	life     string
	swept    sync.Once

	mu   sync.Mutex
	runs map[string]*run
}

// NewJobs returns a launcher that reads its configuration at each request, and hands the request to
// local while that is nil. Either way, it adopts the runs of both. Pods must reach its Handler.
func NewJobs(connect func() (*Client, error), config func() (*Config, error), local runner.Launcher) *Jobs {
	return &Jobs{connect: connect, config: config, local: local, life: rand.Text(), runs: map[string]*run{}}
}

// Run implements runner.Launcher.
func (j *Jobs) Run(ctx context.Context, req runner.Request) runner.Result {
	cfg, err := j.config()
	if err == nil && cfg == nil {
		return j.local.Run(ctx, req)
	}
	var r *run
	if err == nil {
		r, err = j.start(*cfg, req)
	}
	if err != nil {
		return failed(req.Run, stack.ReasonInit, "start a Job: "+err.Error())
	}
	return j.await(ctx, r)
}

// Adopt implements runner.Launcher.
func (j *Jobs) Adopt(ctx context.Context, h runner.Handle) runner.Result {
	if !Holds(h) {
		return j.local.Adopt(ctx, h)
	}
	rec, err := durable.ReadJSON[record](h.Path(RecordFile))
	if err != nil || rec.Format != runner.Format {
		return lost(h, false, "the record of its Job cannot be read: "+h.Path(RecordFile))
	}
	r := newRun(h, rec, nil)
	if result, err := durable.ReadJSON[runner.Result](h.Path(runner.ResultFile)); err == nil && result.Run == h.Run {
		r.end(result)
	} else if rec.Pod == "" {
		r.end(failed(h.Run, stack.ReasonInit, "the daemon restarted before the Job had begun"))
	}
	j.track(r)
	return j.await(ctx, r)
}

// Holds reports whether an apply was given to a Job, or may have been.
func Holds(h runner.Handle) bool {
	rec, err := durable.ReadJSON[record](h.Path(RecordFile))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || rec.Run == h.Run)
}

func (j *Jobs) start(cfg Config, req runner.Request) (*run, error) {
	client, err := j.connect()
	if err != nil {
		return nil, err
	}
	cfg.life = j.life
	// Nobody waits for these, and Kubernetes removes in time any that this misses.
	go j.swept.Do(func() { _ = client.deleteJobs(context.Background(), cfg.Namespace, cfg.orphans()) })
	key, err := newRunKey()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s-%s-%s", req.Stack.Slug(), req.Op, strings.ToLower(rand.Text()[:6]))
	rec := record{Format: runner.Format, Run: req.Run, Op: req.Op, Namespace: cfg.Namespace, Name: name, Key: key, Log: req.Log}
	job, err := cfg.job(name, req)
	if err != nil {
		return nil, err
	}
	o, err := newOrder(cfg.Engines, req)
	if err != nil {
		return nil, err
	}
	r := newRun(req.Handle, rec, o)
	if err := errors.Join(r.clear(), r.remember()); err != nil {
		return nil, err
	}
	j.track(r)
	// An error does not prove that the Job was not made, so the run ends as any other does.
	if err := client.createJob(context.Background(), cfg.Namespace, job, cfg.secret(rec, req)); err != nil {
		r.endUnclaimed(stack.ReasonInit, "start a Job: "+err.Error())
	}
	return r, nil
}

// await waits for a run's end, and then removes its Job.
func (j *Jobs) await(ctx context.Context, r *run) runner.Result {
	go r.watch(j.sight)
	defer context.AfterFunc(ctx, func() { r.interrupt(context.Cause(ctx)) })()
	<-r.ended

	client, err := j.connect()
	if err == nil {
		err = client.deleteJob(context.Background(), r.Namespace, r.Name)
	}
	if err != nil {
		r.note("could not remove Job %s/%s, which Kubernetes will do later: %v", r.Namespace, r.Name, err)
	}
	if r.Op == runner.OpApply {
		_ = os.Remove(r.handle.Path(runner.PlanFile)) // A plan is applied once; the next one replaces any that is left.
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.runs, r.Name)
	return r.result
}

func (j *Jobs) sight(r *run, since time.Time) (sighting, error) {
	client, err := j.connect()
	if err != nil {
		return sighting{}, err
	}
	return j.surveyor.sight(client, r.Namespace, r.Name, since)
}

func (j *Jobs) track(r *run) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.runs[r.Name] = r
}

func (j *Jobs) find(name string) *run {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.runs[name]
}

func failed(id stack.RunID, reason stack.Reason, message string) runner.Result {
	return runner.Result{Format: runner.Format, Run: id, Failure: &runner.Failure{Reason: reason, Message: message}}
}

// lost is the result of an apply whose pod never reported. Unless the pod is proven dead, it may
// still be applying, and so its lock is not claimed: only a person may release it.
func lost(h runner.Handle, dead bool, message string) runner.Result {
	result := runner.Lost(h)
	result.Failure.Message = message
	if result.Apply != nil && !dead {
		result.Apply.Claim = runner.Claim{}
	}
	return result
}
