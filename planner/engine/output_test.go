package engine

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"driftless/internal/redact"
	"driftless/internal/stack"
)

// lockedOut is what a command without JSON output prints when a backend refuses the lock.
func lockedOut(cause string) string {
	return "exit status 1\n\nError: Error acquiring the state lock\n\nError message: " + cause + `
Lock Info:
  ID:        1d2c
  Path:
  Operation: OperationTypeApply
  Who:       me@here
  Version:   1.11.5
  Created:   2030-01-02 03:04:05 +0000 UTC
  Info:
`
}

func TestHeldLock(t *testing.T) {
	for cause, want := range map[string]stack.Lock{
		"resource temporarily unavailable": {ID: "1d2c", Who: "me@here", Operation: "OperationTypeApply", Created: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)},
		// These describe the one who asks.
		"workspace already locked (lock ID:\n\"acme/app\")": {ID: "acme/app", Who: unknownHolder},
		"Workspace is already locked: default":              {Who: unknownHolder},
		"Already locked for workspace creation: default":    {Who: unknownHolder},
	} {
		if got := HeldLock(fmt.Errorf("unlock: %w", &Error{Message: fromProse(lockedOut(cause))})); got == nil || *got != want {
			t.Errorf("%s: the lock is %+v", cause, got)
		}
	}
	for _, err := range []error{
		nil, errors.New("hook before_apply (sh): " + lockedOut("busy")),
		&Error{Message: "main.tf:2: local-exec provisioner error: Error running command 'tofu apply': " + lockedOut("busy")},
		&Error{Message: "Error acquiring the state lock: access denied"},
	} {
		if got := HeldLock(err); got != nil {
			t.Errorf("%v is taken for the stack's own lock", err)
		}
	}
}

func TestProseKeepsItsPlaceAndLosesItsSource(t *testing.T) {
	got := fromProse("exit status 1\n\nError: Bad value\n\n  on main.tf line 2, in locals:\n   2: a = \"hidden\"\n\nIt is wrong.\n")
	if got = strings.Join(strings.Fields(got), " "); got != "Bad value: main.tf:2: It is wrong." {
		t.Errorf("the message is %q", got)
	}
}

const (
	actionEvent = `{"@level":"info","@message":"Action started: action.a.b","hook":{"action":{"addr":"action.a.b"},"value":"hidden"},"type":"action_start"}`
	errorEvent  = `{"@level":"error","diagnostic":{"severity":"error","summary":"Bad","range":{"filename":"main.tf","start":{"line":2}},"snippet":{"code":"hidden"}}}`
)

func TestEventsAreLoggedAsText(t *testing.T) {
	var log strings.Builder
	var report Report
	fmt.Fprintln(report.follow(&log, nil), "prose\n"+actionEvent+"\n"+errorEvent+"\n"+errorEvent[:len(errorEvent)-3])
	if want := "prose\nAction started: action.a.b\nerror: main.tf:2: Bad\n\n"; log.String() != want {
		t.Errorf("the log is %q", log.String())
	}
}

// FuzzOutput checks that what an engine prints is understood the same however it is cut up.
func FuzzOutput(f *testing.F) {
	for _, seed := range []string{lockedOut("busy"), actionEvent + "\r\n" + errorEvent, "Error: Bad\n\n  on main.tf line 2:\n   2: a = 1\n"} {
		f.Add(seed, uint(20))
	}
	f.Fuzz(func(t *testing.T, output string, cut uint) {
		explain := func(parts ...string) string {
			var report Report
			events := report.follow(io.Discard, func(ev Event) { ev.Creating() })
			for _, part := range parts {
				fmt.Fprint(events, part)
			}
			events.Flush()
			err := report.explain(&Error{Message: fromProse(output)})
			return fmt.Sprint(err, HeldLock(err))
		}
		cut %= uint(len(output) + 1)
		if whole, pieces := explain(output), explain(output[:cut], output[cut:]); whole != pieces {
			t.Errorf("whole it says %q, and in pieces %q", whole, pieces)
		}
	})
}

// FuzzChanges checks that no plan makes a known secret show in a value.
func FuzzChanges(f *testing.F) {
	const secret = "hunter2"
	f.Add(`{"format_version": "1.2", "output_changes": {"o": {"actions": ["create"], "after": "hunter2"}}, "resource_changes": [{"address": "a.b", "mode": "managed",
		"change": {"actions": ["delete", "create"], "before": {"a": ["old value"]}, "after": {"a": ["x hunter2"]}, "after_unknown": {"id": true},
		"before_sensitive": {"a": [true]}, "replace_paths": [["a", 0]]}}]}`)
	f.Add(`{"format_version": "1.2", "output_changes": {"o": null}, "resource_changes": [null], "resource_drift": [{"mode": "managed"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var secrets redact.Redactor
		secrets.Add(secret)
		plan, _, err := Changes(strings.NewReader(text), &secrets)
		if err != nil {
			return
		}
		for _, change := range append(plan.Changes, plan.Outputs...) {
			if shown := fmt.Sprint(change.Attributes); strings.Contains(shown, secret) {
				t.Errorf("the plan shows %s", shown)
			}
		}
	})
}
