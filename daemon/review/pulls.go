package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftless/internal/stack"
	"driftless/sources/forge"
)

const (
	// maxStacks is the most stacks that are planned for one commit of a pull request.
	maxStacks = 100
	// maxAttempts is how often a preview that ends in an error is asked for.
	maxAttempts = 3
)

// job is the work on one commit of a pull request. It outlives a failure, so that a forge that is
// down costs no second plan.
type job struct {
	report report
	// attempts counts the previews that ended in an error. settled marks the stacks that need no other.
	attempts map[stack.ID]int
	settled  map[stack.ID]bool
	posted   map[stack.ID]forge.Status
}

// reviewAll previews the open pull requests whose heads have moved, oldest first.
func (r *Reviewer) reviewAll(ctx context.Context) error {
	branch := strings.TrimPrefix(r.cfg.Branch(), "refs/heads/")
	if branch == "" {
		return nil
	}
	pulls, err := r.forge.PullRequests(ctx, branch)
	if err != nil {
		return err
	}
	slices.SortFunc(pulls, func(a, b forge.PullRequest) int { return int(a.Number - b.Number) })
	reviewed := r.memory.heads()
	r.forgetClosed(pulls, reviewed)
	var failures []error
	for _, pull := range pulls {
		if reviewed[pull.Number] == pull.Head || ctx.Err() != nil {
			continue
		}
		if err := r.review(ctx, pull); err != nil {
			failures = append(failures, fmt.Errorf("pull request %d: %w", pull.Number, err))
		}
	}
	return errors.Join(failures...)
}

func (r *Reviewer) forgetClosed(open []forge.PullRequest, reviewed map[int64]string) {
	isOpen := map[int64]bool{}
	for _, pull := range open {
		isOpen[pull.Number] = true
	}
	maps.DeleteFunc(r.jobs, func(number int64, _ *job) bool { return !isOpen[number] })
	for number := range reviewed {
		if !isOpen[number] {
			r.memory.change(func(t told) { delete(t.Heads, number) })
		}
	}
}

func (r *Reviewer) review(ctx context.Context, pull forge.PullRequest) error {
	j, err := r.jobFor(ctx, pull)
	if err != nil {
		return err
	}
	unsettled := r.preview(ctx, j)
	if ctx.Err() != nil {
		return ctx.Err() // What was cut short is no verdict.
	}
	// Statuses and the comment take different rights, so each is tried whatever becomes of the other.
	commented := r.unlessRefused(r.forge.Comment(ctx, pull.Number, j.report.comment()))
	if err := errors.Join(unsettled, commented, r.postVerdicts(ctx, j)); err != nil {
		return err
	}
	delete(r.jobs, pull.Number)
	r.memory.change(func(t told) { t.Heads[pull.Number] = pull.Head })
	return r.memory.save()
}

func (r *Reviewer) jobFor(ctx context.Context, pull forge.PullRequest) (*job, error) {
	if j := r.jobs[pull.Number]; j != nil && j.report.Commit == pull.Head {
		return j, nil
	}
	ids, err := r.cfg.Affected(ctx, pull.Head)
	if err != nil {
		return nil, err
	}
	j := &job{
		report:   report{Source: r.cfg.Source.Name, Commit: pull.Head, Unplanned: max(0, len(ids)-maxStacks)},
		attempts: map[stack.ID]int{}, settled: map[stack.ID]bool{}, posted: map[stack.ID]forge.Status{},
	}
	for _, id := range ids[:min(len(ids), maxStacks)] {
		j.report.Stacks = append(j.report.Stacks, stackReport{ID: id, URL: id.Link(r.cfg.PublicURL)})
	}
	r.jobs[pull.Number] = j
	return j, nil
}

// preview plans the stacks that are not settled, one at a time so that a pull request takes one
// worker at most. It returns the errors of those that are to be tried again.
func (r *Reviewer) preview(ctx context.Context, j *job) error {
	var failures []error
	for i := range j.report.Stacks {
		s := &j.report.Stacks[i]
		if j.settled[s.ID] || ctx.Err() != nil {
			continue
		}
		preview, err := r.cfg.Preview(ctx, s.ID, j.report.Commit)
		if err == nil {
			s.Plan, s.Verdict, s.Notes, j.settled[s.ID] = preview.Plan, preview.Verdict, preview.Notes, true
			continue
		}
		s.Verdict = stack.Condition{Status: stack.Failed, Reason: stack.ReasonPlan}
		err = fmt.Errorf("preview %s: %w", s.ID, err)
		if j.attempts[s.ID]++; j.attempts[s.ID] < maxAttempts {
			failures = append(failures, err)
		} else {
			j.settled[s.ID] = true
			r.warn("a preview keeps failing, and is given up until the next push", err)
		}
	}
	return errors.Join(failures...)
}

// postVerdicts sets a status for each stack. They have names of their own, for after a fast-forward
// merge the same commit gets the statuses of the real runs.
func (r *Reviewer) postVerdicts(ctx context.Context, j *job) error {
	for _, s := range j.report.Stacks {
		status := forge.Status{Commit: j.report.Commit, Name: "driftless-plan/" + string(s.ID), State: forge.Success, Description: s.headline(), URL: s.URL}
		// An approval comes only after the merge, so a plan that will need one must not hold the merge up.
		if s.Verdict.Status == stack.Failed || s.Verdict.Status == stack.Blocked {
			status.State = forge.Failure
		}
		if j.posted[s.ID] == status {
			continue
		}
		if err := r.unlessRefused(r.forge.SetStatus(ctx, status)); err != nil {
			return err
		}
		j.posted[s.ID] = status
	}
	return nil
}
