// Package apitest is a Service that answers from a script, for testing what stands in front of the daemon.
package apitest

import (
	"context"
	"io"
	"slices"
	"sync"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// Script is what a Service answers.
type Script struct {
	Status    api.Status
	Plans     map[stack.ID]stack.Plan
	Runs      []stack.Run
	Log       string
	Outputs   stack.Values
	Snapshots []api.Snapshot
	Changes   []stack.Change
	Damaged   []api.Damage
	Lock      *stack.Lock
	Command   api.Command
	// Errors holds what methods fail with, by name. Logs fails once it has written the log.
	Errors map[string]error
}

// Call is one use of a method.
type Call struct {
	Method, Actor string
	// Args holds the arguments that are values; a file is there as its text.
	Args []any
}

// Service records its calls, and changes nothing because of them. It is safe for concurrent use.
type Service struct {
	mu       sync.Mutex
	script   Script
	calls    []Call
	watchers []chan api.Event
}

var _ api.Service = (*Service)(nil)

// New returns a Service that follows the script.
func New(script Script) *Service { return &Service{script: script} }

// Rewrite replaces the script, and tells the watchers of each stack in it.
func (s *Service) Rewrite(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
	for _, watcher := range s.watchers {
		for _, st := range script.Status.Stacks {
			watcher <- api.Event{Kind: api.EventStack, Stack: &st}
		}
	}
}

// Calls returns the calls of a method so far.
func (s *Service) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

func (s *Service) current() Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.script
}

func (s *Service) record(ctx context.Context, method string, args ...any) (Script, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Method: method, Actor: api.Actor(ctx), Args: args})
	return s.script, s.script.Errors[method]
}

func matching[T any](all []T, patterns []string, id func(T) stack.ID) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !id(each).MatchesAny(patterns) })
}

func (s *Service) status(ctx context.Context, method string, patterns []string, args ...any) (api.Status, error) {
	script, err := s.record(ctx, method, args...)
	script.Status.Stacks = matching(script.Status.Stacks, patterns, func(st api.Stack) stack.ID { return st.ID })
	return script.Status, err
}

func (s *Service) stacks(ctx context.Context, method string, patterns []string, arg any) ([]api.Stack, error) {
	status, err := s.status(ctx, method, patterns, arg)
	return status.Stacks, err
}

func (s *Service) stack(ctx context.Context, method string, id stack.ID, args ...any) (api.Stack, error) {
	status, err := s.status(ctx, method, []string{id.Pattern()}, args...)
	if len(status.Stacks) == 0 {
		return api.Stack{}, api.Errorf(api.CodeNotFound, "no stack %s", id)
	}
	return status.Stacks[0], err
}

// Watch implements api.Service.
func (s *Service) Watch(ctx context.Context, send func(api.Event) error) error {
	events := make(chan api.Event, 1000)
	events <- api.Event{Kind: api.EventReady}
	s.mu.Lock()
	s.watchers = append(s.watchers, events)
	s.mu.Unlock()
	_, err := s.record(ctx, "Watch")
	for err == nil {
		select {
		case event := <-events:
			err = send(event)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// Logs implements api.Service.
func (s *Service) Logs(ctx context.Context, q api.LogsQuery, out io.Writer) error {
	script, failure := s.record(ctx, "Logs", q)
	for i := range len(script.Log) { // A byte at a time, as a log that grows may be cut anywhere.
		if _, err := io.WriteString(out, script.Log[i:i+1]); err != nil {
			return err
		}
	}
	return failure
}

// Exec implements api.Service. The end of the hold is recorded as "ExecEnd", with what use
// returned and whether the context had ended.
func (s *Service) Exec(ctx context.Context, id stack.ID, use func(api.Command) error) error {
	if _, err := s.stack(ctx, "Exec", id, id); err != nil {
		return err
	}
	used := use(s.current().Command)
	if _, err := s.record(ctx, "ExecEnd", used, ctx.Err()); err != nil {
		return err
	}
	return used
}

// Restore implements api.Service.
func (s *Service) Restore(ctx context.Context, req api.RestoreRequest, file io.Reader) ([]api.Restored, error) {
	args, result := []any{req}, api.Restored{Stack: req.Stack, Written: !req.DryRun}
	if file != nil {
		content, err := io.ReadAll(file)
		if err != nil {
			return nil, err
		}
		args = append(args, string(content))
	}
	script, err := s.record(ctx, "Restore", args...)
	if result.Changes = script.Changes; file == nil && len(script.Snapshots) > 0 {
		result.Snapshot = script.Snapshots[0].ID
	}
	return []api.Restored{result}, err
}
