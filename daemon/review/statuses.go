package review

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"driftless/daemon/api"
	"driftless/daemon/phrase"
	"driftless/internal/stack"
	"driftless/sources/forge"
)

// watch queues a status for each stack of the source, and then for each change. It waits for no forge.
func (r *Reviewer) watch(ctx context.Context) error {
	err := r.cfg.Daemon.Watch(ctx, func(event api.Event) error {
		switch {
		case event.Kind == api.EventReady:
			status, err := r.cfg.Daemon.Status(ctx, nil)
			for _, s := range status.Stacks {
				r.observe(s)
			}
			r.note("watch", err)
			return err
		case event.Kind == api.EventStack:
			r.observe(*event.Stack)
		case event.Kind == api.EventDropped && event.Stack.ID.Source() == r.cfg.Source.Name:
			r.drop(*event.Stack)
		}
		return nil
	})
	return errors.Join(errors.New("watching the stacks has stopped"), err)
}

func (r *Reviewer) observe(s api.Stack) {
	if s.ID.Source() != r.cfg.Source.Name {
		return
	}
	if status, ok := statusOf(s, r.cfg.PublicURL); ok {
		r.statuses.add(s.ID, status, s.Status == stack.InSync && s.AppliedCommit != s.Commit)
		r.changed.Send()
	}
}

// drop settles the status of a stack that is no more, and forgets it.
func (r *Reviewer) drop(s api.Stack) {
	if last := r.statuses.last(s.ID); last.Commit != "" && last.State != forge.Success {
		last.State, last.Description = forge.Success, "Removed"
		r.statuses.add(s.ID, last, false)
	}
	r.statuses.forget(s.ID)
	r.memory.change(func(t told) { delete(t.Statuses, s.ID) })
	r.changed.Send()
}

// statusOf is what the forge should show for a stack, if anything. It holds none of the stack's
// message, which may quote values: a repository can have more readers than the daemon.
func statusOf(s api.Stack, publicURL string) (forge.Status, bool) {
	status := forge.Status{Commit: s.Commit, Name: "driftless/" + string(s.ID), State: forge.Pending, URL: s.ID.Link(publicURL)}
	switch {
	case s.Activity == stack.Applying && s.AppliedCommit != s.Commit:
		status.Description = "Applying"
		return status, s.Commit != ""
	// A run's outcome is not known yet. Showing each drift check would also soon use up the thousand
	// statuses that GitHub allows a commit.
	case s.Activity != stack.Idle, s.Status == "", s.Status == stack.Pending, s.Status == stack.Paused:
		return status, false
	case s.Status == stack.InSync:
		status.State = forge.Success
	case s.Status == stack.Failed, s.Status == stack.Blocked, s.Status == stack.Drifted && s.Reason != stack.ReasonReportOnly:
		status.State = forge.Failure
	case s.Status == stack.Drifted: // The stack is never applied, so there is nothing to wait for.
		status.State = forge.Success
	}
	words := phrase.Words(s.Status)
	status.Description = strings.ToUpper(words[:1]) + words[1:]
	if s.Reason != "" {
		status.Description += fmt.Sprintf(" (%s)", s.Reason)
	}
	if s.Plan != nil && s.Status != stack.InSync {
		status.Description += ": " + phrase.Counts(*s.Plan)
	}
	return status, s.Commit != ""
}

// postStatuses posts until nothing waits, or the forge fails.
func (r *Reviewer) postStatuses(ctx context.Context) error {
	for {
		next, ok := r.statuses.next()
		if !ok {
			return nil
		}
		if err := r.unlessRefused(r.forge.SetStatus(ctx, next.Status)); err != nil {
			r.statuses.postpone(next)
			return err
		}
		r.statuses.done(next)
		if r.statuses.last(next.stack).Commit != "" { // It has not been dropped.
			r.memory.change(func(t told) { t.Statuses[next.stack] = next.Status })
		}
	}
}
