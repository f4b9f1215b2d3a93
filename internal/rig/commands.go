package rig

import (
	"encoding/json"
	"fmt"
	"time"

	"driftless/internal/stack"
)

// Status is what `status --json` prints.
type Status struct {
	Sources []Source
	Stacks  []Stack
	Backups struct {
		Pending int
		Error   string
	}
	ConfigError string `json:"config_error"`
}

// Source is one source of a Status.
type Source struct{ Name, Commit, Error string }

// Stack is one stack of a Status.
type Stack struct {
	ID stack.ID
	stack.Condition
	Activity         stack.Activity
	Commit           string
	AppliedCommit    string `json:"applied_commit"`
	Plan             *stack.PlanSummary
	Warnings         []string
	Engine           stack.Engine
	EngineVersion    string `json:"engine_version"`
	Location         stack.Location
	Resources, Drift int
	Protected        []stack.Address
	Removed          bool
	Checked          time.Time
}

// Status returns the status of every source and stack.
func (d *Daemon) Status() Status {
	d.t.Helper()
	return Decode[Status](d.t, d.Must("status", "--json"))
}

// Find returns a stack's status, and whether there is such a stack.
func (d *Daemon) Find(id stack.ID) (Stack, bool) {
	d.t.Helper()
	for _, s := range d.Status().Stacks {
		if s.ID == id {
			return s, true
		}
	}
	return Stack{}, false
}

// Stack returns the status of a stack that has to exist.
func (d *Daemon) Stack(id stack.ID) Stack {
	d.t.Helper()
	s, found := d.Find(id)
	if !found {
		d.t.Fatalf("there is no stack %s", id)
	}
	return s
}

// Expect ends the test unless the stack has this status and reason now.
func (d *Daemon) Expect(id stack.ID, status stack.Status, reason stack.Reason) Stack {
	d.t.Helper()
	s := d.Stack(id)
	if s.Status != status || s.Reason != reason {
		d.t.Fatalf("%s is %s %s, want %s %s: %s\n%s", id, s.Status, s.Reason, status, reason, s.Message,
			lastLines(d.Run("logs", string(id)).Stdout, 40))
	}
	return s
}

// WaitFor waits until the stack is idle with this status and reason.
func (d *Daemon) WaitFor(id stack.ID, status stack.Status, reason stack.Reason) Stack {
	d.t.Helper()
	return d.WaitUntil(id, fmt.Sprintf("be %s %s", status, reason), func(s Stack) bool {
		return s.Activity == stack.Idle && s.Status == status && s.Reason == reason
	})
}

// WaitUntil waits until the stack exists and cond holds of it. What follows "to" in a failure's message.
func (d *Daemon) WaitUntil(id stack.ID, what string, cond func(Stack) bool) Stack {
	d.t.Helper()
	var s Stack
	d.await(fmt.Sprintf("%s to %s", id, what), func() bool {
		var found bool
		s, found = d.Find(id)
		return found && cond(s)
	})
	return s
}

// Sync runs `sync`, whose exit code is 0 if all is in sync, 1 after a failure and 2 if something waits.
func (d *Daemon) Sync(ids ...stack.ID) Result {
	d.t.Helper()
	return d.Run(command("sync", ids)...)
}

// Converge runs a `sync` that has to leave everything in sync.
func (d *Daemon) Converge(ids ...stack.ID) {
	d.t.Helper()
	d.Must(command("sync", ids)...)
}

// Approve approves the stack's waiting plan, whose apply has to succeed.
func (d *Daemon) Approve(id stack.ID) {
	d.t.Helper()
	s := d.Stack(id)
	if s.Plan == nil {
		d.t.Fatalf("%s has no plan to approve: it is %s %s: %s", id, s.Status, s.Reason, s.Message)
	}
	d.Must("approve", string(id), "--plan", string(s.Plan.ID))
}

// Runs returns a stack's runs, newest first.
func (d *Daemon) Runs(id stack.ID) []stack.Run {
	d.t.Helper()
	return Decode[struct{ Runs []stack.Run }](d.t, d.Must("runs", string(id), "--json")).Runs
}

// Snapshots returns a stack's snapshots, newest first.
func (d *Daemon) Snapshots(id stack.ID) []stack.Snapshot {
	d.t.Helper()
	return Decode[struct{ Snapshots []stack.Snapshot }](d.t, d.Must("snapshots", "list", string(id), "--json")).Snapshots
}

// Outputs returns a stack's outputs, the sensitive ones too: a string as itself, any other value as compact JSON.
func (d *Daemon) Outputs(id stack.ID) map[string]string {
	d.t.Helper()
	outputs := map[string]string{}
	for name, value := range Decode[map[string]json.RawMessage](d.t, d.Must("outputs", string(id), "--json", "--show-sensitive")) {
		outputs[name] = Encode(d.t, value)
		if value[0] == '"' {
			outputs[name] = Decode[string](d.t, string(value))
		}
	}
	return outputs
}

func command(name string, ids []stack.ID) []string {
	args := []string{name}
	for _, id := range ids {
		args = append(args, string(id))
	}
	return args
}
