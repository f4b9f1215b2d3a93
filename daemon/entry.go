package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/metrics"
	"driftless/sources"
)

// entry is one stack in memory. All of it is guarded by Daemon.mu.
type entry struct {
	store.Record
	// found is the stack as revision has it. Revision is nil if it is not tracked, or not fetched yet.
	revision *sources.Revision
	found    sources.Stack
	// wanted is what Ledger.Wanted would be after a run now.
	wanted string

	job  *job
	turn *holder
	// waiters counts the commands that want the next turn.
	waiters  int
	proposal *reconcile.Proposal
	// claimed is a state location that the stack has planned on, and may not have moved to yet.
	claimed stack.Location

	// told is the stack as notifications last saw it.
	told *api.Stack

	timer     *time.Timer
	nextCheck time.Time
	// orphan is set while its source is not in the configuration, and gone once it is dropped.
	orphan, gone bool
}

func (d *Daemon) admit(record store.Record) *entry {
	e := &entry{Record: record}
	d.entries[e.ID] = e
	if !e.tracked() {
		d.departed[e.ID] = e
	}
	return e
}

func (e *entry) tracked() bool { return e.Tracking.Presence == store.Tracked }

func (e *entry) paused() bool {
	pause := e.Tracking.Pause
	return pause != nil && (pause.Until.IsZero() || time.Now().Before(pause.Until))
}

func (e *entry) destroyed() bool { return e.Tracking.Pause != nil && e.Tracking.Pause.Destroyed }

// runnable is false for a stack that is paused, or of which git's word is not known.
func (e *entry) runnable() bool {
	return !e.gone && !e.paused() && (e.Tracking.Presence == store.Removed || e.tracked() && e.revision != nil)
}

// target is what a turn is to work towards.
func (d *Daemon) target(e *entry) reconcile.Target {
	return d.targetOf(e.ID, e.revision, e.found)
}

func (d *Daemon) targetOf(id stack.ID, revision *sources.Revision, found sources.Stack) reconcile.Target {
	target := reconcile.Target{Revision: revision, Stack: found}
	if src := d.sources[id.Source()]; src != nil {
		target.Source = src.handle
	}
	for _, dependency := range found.Spec.Dependencies {
		if upstream := d.entries[dependency.Stack]; upstream != nil {
			if target.Upstream == nil {
				target.Upstream = map[string]stack.Values{}
			}
			target.Upstream[dependency.Name] = upstream.Ledger.Outputs
		}
	}
	return target
}

func (e *entry) condition() stack.Condition {
	id := e.ID.ShellWord()
	switch {
	case e.Tracking.Presence == store.Untracked:
		cause := fmt.Sprintf("the source's paths no longer match %q (a folder and all below it is \"FOLDER/**\")", e.Tracking.Spec.Dir)
		if e.orphan {
			cause = fmt.Sprintf("the source %q has left the configuration", e.ID.Source())
		}
		return stack.Condition{Status: stack.Paused, Message: fmt.Sprintf(
			"%s, so the stack is left alone; change the configuration back, or drop the stack with `driftless forget %s`", cause, id)}
	case e.paused():
		pause, text := e.Tracking.Pause, "paused"
		if pause.By != "" {
			text += " by " + pause.By
		}
		return stack.Condition{Status: stack.Paused, Message: fmt.Sprintf("%s%s; `driftless resume %s` ends that", text, terms(pause), id)}
	case e.Ledger.Status == "":
		return stack.Condition{Status: stack.Pending}
	}
	return e.Ledger.Condition
}

// terms says how long a pause lasts and why, as far as it has either.
func terms(pause *store.Pause) (text string) {
	if !pause.Until.IsZero() {
		text += " until " + pause.Until.UTC().Format(time.RFC3339)
	}
	if pause.Reason != "" {
		text += ": " + pause.Reason
	}
	return text
}

func (e *entry) activity() stack.Activity {
	if e.turn != nil && e.turn.activity != stack.Idle {
		return e.turn.activity
	}
	if e.job != nil {
		return stack.Queued
	}
	return stack.Idle
}

func (e *entry) view() api.Stack {
	l := &e.Ledger
	view := api.Stack{
		ID: e.ID, Condition: e.condition(), Activity: e.activity(), AppliedCommit: l.AppliedCommit, Plan: l.Held, Warnings: l.Warnings,
		Dir: e.Tracking.Spec.Dir, Engine: l.Engine, EngineVersion: l.Version, Location: l.Memory.Location,
		Resources: l.Memory.Seen.Resources, Protected: l.Memory.Protected, Removed: !e.tracked(), Drift: l.Drift, Recent: l.Recent,
		Since: cmp.Or(l.Since, e.Tracking.Since), Checked: l.Checked, NextCheck: e.nextCheck, Commit: l.Commit,
	}
	// A commit that changes nothing of a stack is as good as planned.
	if e.revision != nil && e.wanted == l.Wanted {
		view.Commit = e.revision.Commit
	}
	for _, dependency := range e.Tracking.Spec.Dependencies {
		view.Dependencies = append(view.Dependencies, dependency.Stack)
	}
	return view
}

// matching returns the entries that match the patterns, or all, sorted by ID.
func (d *Daemon) matching(patterns []string) []*entry {
	if len(patterns) == 1 {
		if e := d.entries[stack.ID(patterns[0])]; e != nil {
			return []*entry{e}
		}
	}
	var found []*entry
	for id, e := range d.entries {
		if id.MatchesAny(patterns) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return found
}

// selected is matching, for a command that would otherwise do nothing without a word.
func (d *Daemon) selected(patterns []string) ([]*entry, error) {
	found := d.matching(patterns)
	for _, pattern := range patterns {
		if !slices.ContainsFunc(found, func(e *entry) bool { return e.ID.Matches(pattern) }) {
			return nil, notFound(stack.ID(pattern))
		}
	}
	return found, nil
}

func notFound(id stack.ID) error {
	return api.Errorf(api.CodeNotFound, "no stack matches %s; `driftless status` lists them", id.ShellWord())
}

func views(entries []*entry) []api.Stack {
	all := make([]api.Stack, len(entries))
	for i, e := range entries {
		all[i] = e.view()
	}
	return all
}

// measured is the stacks as a scrape reports them.
func (d *Daemon) measured() []metrics.Stack {
	fresh := d.backups.Health().Stacks
	d.mu.Lock()
	defer d.mu.Unlock()
	all := make([]metrics.Stack, 0, len(d.entries))
	for id, e := range d.entries {
		v := e.view()
		all = append(all, metrics.Stack{
			ID: id, Status: v.Status, Reason: v.Reason, Drift: v.Drift, Resources: v.Resources, Since: v.Since, Checked: v.Checked,
			LocalSnapshot: fresh[id].Local, RemoteSnapshot: fresh[id].Remote,
		})
	}
	return all
}
