// Package review keeps a source's forge informed: a commit status for each stack, and a plan on each
// pull request.
package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
	"driftless/internal/wake"
	"driftless/sources/forge"
)

// Config is what a Reviewer needs of the daemon.
type Config struct {
	// Source must have a Forge.
	Source    config.Source
	PublicURL string
	// File is where it remembers what the forge was told, so that a restart repeats none of it.
	File string
	// Daemon is asked for Watch and Status only.
	Daemon api.Viewer
	// Branch returns the branch that the source tracks, or "" while that is not known.
	Branch func() string
	// Affected lists the stacks that merging a commit would plan again.
	Affected func(ctx context.Context, commit string) ([]stack.ID, error)
	// Preview plans one of them. An error means that it is worth asking again.
	Preview func(ctx context.Context, id stack.ID, commit string) (api.Preview, error)
	Log     *zap.Logger
}

// longestPause is the most time between two attempts at what the forge fails.
const longestPause = 5 * time.Minute

// Reviewer reports on one source. After a reload that changes its Config, end Run and make another.
type Reviewer struct {
	cfg    Config
	forge  *forge.Forge
	memory *memory
	// changed and poked wake the loops for statuses and for pull requests.
	changed, poked wake.Signal
	statuses       statusQueue
	// jobs are the pull requests under way. Only their loop touches it.
	jobs map[int64]*job

	mu sync.Mutex
	// problems holds each loop's last failure, until it succeeds.
	problems map[string]string
}

// New makes no request.
func New(cfg Config) (*Reviewer, error) {
	source := cfg.Source
	opened, err := forge.Open(forge.Config{
		Kind: source.Forge.Kind, URL: source.Forge.URL, Repository: source.Forge.Repository, Token: source.Forge.Token,
		App: (*forge.App)(source.GitHubApp), CA: source.Login.CA, Proxy: source.Proxy,
	})
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", source.Name, err)
	}
	remembered, err := loadMemory(cfg.File, source.Forge.URL+"/"+source.Forge.Repository)
	if err != nil {
		return nil, err
	}
	return &Reviewer{
		cfg: cfg, forge: opened, memory: remembered, changed: wake.New(), poked: wake.New(),
		jobs: map[int64]*job{}, problems: map[string]string{}, statuses: statusQueue{latest: remembered.statuses()},
	}, nil
}

// Run posts statuses, and previews pull requests at once and after each Poke, until ctx ends.
// Whatever fails is tried again.
func (r *Reviewer) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { r.repeat(ctx, "watch", nil, r.watch) })
	loops.Go(func() { r.repeat(ctx, "statuses", r.changed, r.postStatuses) })
	if r.cfg.Source.Forge.PullRequests {
		loops.Go(func() { r.repeat(ctx, "pull requests", r.poked, r.reviewAll) })
	}
	loops.Wait()
}

// Poke has the open pull requests looked at again. It never blocks.
func (r *Reviewer) Poke() { r.poked.Send() }

// Problem says what is failing now, or is empty.
func (r *Reviewer) Problem() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(slices.Sorted(maps.Values(r.problems)), "; ")
}

// repeat calls work now, whenever it is woken, and after a pause if it failed.
func (r *Reviewer) repeat(ctx context.Context, name string, woken wake.Signal, work func(context.Context) error) {
	woken.Repeat(ctx, longestPause, func() error {
		err := errors.Join(work(ctx), r.memory.save())
		if ctx.Err() == nil {
			r.note(name, err)
		}
		return err
	})
}

// note keeps a loop's result, and logs a failure unless it is the same as the last.
func (r *Reviewer) note(name string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		delete(r.problems, name)
	} else if r.problems[name] != err.Error() {
		r.problems[name] = err.Error()
		r.warn("reporting to the forge failed, and will be tried again", err)
	}
}

func (r *Reviewer) warn(message string, err error) {
	r.cfg.Log.Warn(message, zap.String("source", r.cfg.Source.Name), zap.Error(err))
}

// unlessRefused passes over a request that the forge will never accept, so that it holds up no other.
func (r *Reviewer) unlessRefused(err error) error {
	if forge.Refused(err) {
		r.warn("the forge refused a report, which is dropped", err)
		return nil
	}
	return err
}
