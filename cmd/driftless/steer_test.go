package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestExitCodes(t *testing.T) {
	script := apitest.Estate()
	script.Status.Sources[0].Error = "unreachable"
	c := newConsole(t, script)
	for line, code := range map[string]int{
		"sync infra/prod/network": 0, "sync infra/prod/*": 2, "sync infra/sandbox": 2, "sync infra/**": 1,
		"sync edge/dns": 1, "sync infra/** --no-wait": 0, "upgrade infra/prod/db": 2,
		"approve edge/dns --plan 1": 0, "approve infra/sandbox --plan 1": 0, "approve infra/prod/db --plan 1": 2,
		"approve infra/staging/network --plan 1": 1, "approve infra/none --plan 1": 1,
		"destroy infra/prod/db": 0, "destroy infra/staging/network": 1, "status": 0,
		"pause": 1, "cancel": 1, "unprotect infra/prod/db": 1, "pause edge/dns --for 0s": 1, "status --nope": 1, "stauts": 1,
	} {
		c.run(strings.Fields(line)...).expect(code)
	}
	c.called("Pause")
	c.called("Cancel")
}

func TestAnEmptyFlagIsNeverItsDefault(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	for _, line := range []string{"reject S --plan", "approve S --plan", "plan S --ref", "destroy S --server", "logs S --run"} {
		c.run(append(strings.Fields(strings.Replace(line, "S", held, 1)), "")...).expect(1, "is empty")
	}
	c.run("pause", held, "--reason", "").expect(0)
}

func TestApprovingARemovalSaysThatTheStackIsGone(t *testing.T) {
	script := apitest.Script{Status: api.Status{Stacks: []api.Stack{{ID: apitest.Held, Removed: true, Condition: stack.Condition{Status: stack.InSync}}}}}
	newConsole(t, script).run("approve", held, "--plan", "1").expect(0, "Destroyed infra/prod/db", "!in_sync")
}

func TestSyncWithNoSourceFails(t *testing.T) {
	newConsole(t, apitest.Script{}).run("sync").expect(1, "No sources")
}

func TestFlagsReachTheDaemon(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("pause", "edge/*", held, "--for", "90m", "--reason", "load test").expect(0, "edge/cdn", "edge/dns", held)
	c.called("Pause", "[{[edge/* infra/prod/db] 1h30m0s load test}]")
	c.run("approve", held, "--plan", "7c1e9a42", "--as-new", "--no-wait").expect(0)
	c.called("Approve", "[{infra/prod/db 7c1e9a42 true true}]")
	c.run("unprotect", held, `a.b["c"]`, "d.e").expect(0)
	c.called("Unprotect", `[infra/prod/db [a.b["c"] d.e]]`)
	c.run("logs", held, "-f", "--run", "3", "--json").expect(0, `{"line":"Planning with tofu 1.11.5"}`+"\n", "state…")
	c.called("Logs", "[{infra/prod/db 3 true}]")
	c.run("reject", held, "--plan", "7c1e9a42").expect(0, held)
	c.called("Reject", "[{infra/prod/db 7c1e9a42}]")
	for command, method := range map[string]string{"accept-state": "AcceptState", "forget": "Forget"} {
		c.run(command, held).expect(0, held)
		c.called(method, "[infra/prod/db]")
	}
	for command, method := range map[string]string{"cancel": "Cancel", "resume": "Resume"} {
		c.run(command, held).expect(0, held)
		c.called(method, "[[infra/prod/db]]")
	}
}

func TestApproveAsksAPersonAndNobodyElse(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("approve", held).expect(1, "no terminal", "driftless approve infra/prod/db --plan 7c1e9a42")
	c.atTerminal("\n", "approve", held).expect(1, "aws_db_instance.orders", "Apply plan 7c1e9a42", "nothing was changed")
	c.atTerminal("y\n", "approve", string(apitest.Settled)).expect(1, "no plan that waits")
	c.atTerminal("y\n", "approve", "edge/cdn").expect(1, "no approval applies", "!Apply plan")
	c.called("Approve")
	c.atTerminal("y\n", "approve", held)
	c.called("Approve", "[{infra/prod/db 7c1e9a42 false false}]")
}

func TestUnlockReleasesOnlyTheLockThatItShowed(t *testing.T) {
	const look, release = "[infra/prod/db ]", "[infra/prod/db lock-1]"
	c := newConsole(t, apitest.Estate())
	c.run("unlock", held).expect(1, "deploy@laptop", "--yes")
	c.atTerminal("no\n", "unlock", held).expect(1, "deploy@laptop", "Release it?")
	c.called("Unlock", look, look)
	c.run("unlock", held, "--yes").expect(0, "deploy@laptop", "Released")
	c.called("Unlock", look, look, look, release)
}

func restores(c *console) (dry, written []api.RestoreRequest) {
	for _, call := range c.svc.Calls("Restore") {
		if req := call.Args[0].(api.RestoreRequest); req.DryRun {
			dry = append(dry, req)
		} else {
			written = append(written, req)
		}
	}
	return dry, written
}

func TestRestoreWritesOnlyWhatAPersonPassed(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("restore", held).expect(1, "from snapshot s2", "aws_security_group.db", "--yes")
	c.atTerminal("n\n", "restore", "--all").expect(1, "Replace the state of 1 stack?")
	c.run("restore", held, "--dry-run", "--yes").expect(0, "2 differences", "!Restored")
	for _, args := range [][]string{
		{}, {held, "--all"}, {"--all", "--snapshot", "s1"}, {held, "--at", "1h", "--snapshot", "s1"},
		{held, "--at", "yesterday"}, {held, "--snapshot", ""}, {held, "--file", ""}, {held, "--file", "missing"},
	} {
		c.run(append([]string{"restore", "--yes"}, args...)...).expect(1, "error:")
	}
	if dry, written := restores(c); len(dry) != 3 || len(written) != 0 {
		t.Fatalf("dry runs: %v; writes: %v", dry, written)
	}

	c.atTerminal("yes\n", "restore", held, "--at", "2026-03-01T10:00:00Z").expect(0, "Restored infra/prod/db")
	if dry, written := restores(c); dry[3].At.Unix() != 1772359200 || written[0] != (api.RestoreRequest{Stack: apitest.Held, Snapshot: "s2"}) {
		t.Errorf("shown for %v, and written as %v", dry[3], written)
	}
}

func TestRestoreSendsAFileWholeBothTimes(t *testing.T) {
	for _, content := range []string{`{"version": 4}`, ""} {
		c, file := newConsole(t, apitest.Estate()), filepath.Join(t.TempDir(), "old state.json")
		rig.Check(t, os.WriteFile(file, []byte(content), 0o600))
		c.run("restore", held, "--file", file, "--yes").expect(0, "old state.json", "Restored")
		for _, call := range c.svc.Calls("Restore") {
			// An empty file must arrive as one, or it would mean "the newest snapshot".
			if len(call.Args) != 2 || call.Args[1] != content {
				t.Errorf("the daemon got %v", call.Args)
			}
		}
	}
}

func TestMoments(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.FixedZone("", 3600))
	for value, want := range map[string]string{
		"90m": "09:30", "2026-03-01T08:15:00Z": "08:15", "2026-03-01T08:15:00+02:00": "06:15", "2026-03-01 08:15": "07:15", "2026-03-01": "23:00",
		"-1h": "", "0": "", "0001-01-01T00:00:00Z": "",
	} {
		if at, err := parseMoment(value, now); (err != nil) != (want == "") || (err == nil && at.UTC().Format("15:04") != want) {
			t.Errorf("%s gave %v, %v", value, at, err)
		}
	}
}

func TestExecGivesTheEngineItsOwnEnvironmentAndPassesOnItsCode(t *testing.T) {
	t.Setenv("OURS", "canary")
	c := newConsole(t, apitest.Estate())
	c.run("exec", held, "--", "-c", `read line; echo "$line $GREETING $OURS in $PWD"; exit 7`).expect(7, "yes hello  in /\n", "!error")
	c.run("exec", held, "--", "-c", `kill -9 $$`).expect(137)
	c.run("exec", held, "--", "-c", "true").expect(0)
	c.called("ExecEnd", "[exit status 7 <nil>]", "[signal: killed <nil>]", "[<nil> <nil>]")
	c.run("exec", held, "--server", "http://127.0.0.1:1", "--", "version").expect(1, "only on the daemon's machine")
}

func TestProgressSaysEachStepOfTheChosenStacksOnce(t *testing.T) {
	var out strings.Builder
	p := &progress{screen: newScreen(&out), patterns: []string{"a/*"}, started: time.Now(), busy: map[stack.ID]stack.Activity{}}
	for _, activity := range []stack.Activity{stack.Idle, stack.Queued, stack.Planning, stack.Planning, stack.Applying, stack.Idle, stack.Idle} {
		for _, id := range []stack.ID{"a/x", "b/x"} {
			p.note(api.Event{Kind: api.EventStack, Stack: &api.Stack{ID: id, Activity: activity, Condition: stack.Condition{Status: stack.InSync}}})
		}
	}
	var steps []string
	for line := range strings.Lines(out.String()) {
		steps = append(steps, strings.Fields(line)[1:]...)
	}
	if got := strings.Join(steps, " "); got != "a/x planning a/x applying a/x in_sync" {
		t.Errorf("got %s", got)
	}
}
