package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestStatus(t *testing.T) {
	script := apitest.Estate()
	script.Status.Sources[0].Error, script.Status.ConfigError = "host key unknown", "config.hcl:3: no such key"
	c := newConsole(t, script)
	c.run("status").expect(0, "!\x1b",
		"STACK                  STATUS                       PLAN               COMMIT   CHECKED\n",
		"infra/prod/cache       in_sync                                         9f2c41d", "ago", "planning\n",
		"infra/prod/db          needs_approval: destructive  7c1e9a42 +2 ~1 -2  9f2c41d",
		"driftless approve infra/prod/db --plan 7c1e9a42", "warning: The manifest's", "Source edge cannot be read", "host key", "config.hcl:3")
	c.run("status", held).expect(0, "!STACK", "Engine", "tofu 1.11.5", "Depends on", "infra/prod/network")
}

func TestAMisspeltNameIsAnErrorWithASuggestion(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	for line, want := range map[string]string{
		"status edge/dns infra/prod/bd": "Did you mean infra/prod/db?", "runs prod/db": "Did you mean infra/prod/db?",
		"snapshots list infra/prod/": "Did you mean 'infra/prod/**'?", "snapshots verify nonsense": "!Did you mean",
		"approve edge/*": "takes one stack, such as edge/cdn", "approve dns": "Did you mean edge/dns?",
	} {
		c.run(strings.Fields(line)...).expect(1, "error: no stack", want)
	}
	c.run("runs", "edge/dns").expect(0)
}

func TestAnOutputOfOneValueHasNoEmptyName(t *testing.T) {
	var out strings.Builder
	newScreen(&out).attributes([]stack.AttributeDiff{{Before: "1", After: "2"}})
	if out.String() != "      ~ 1 -> 2\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestColumnsLineUpByWidthOnScreen(t *testing.T) {
	var out strings.Builder
	newScreen(&out).table([][]cell{{text("東京"), text("a")}, {text("cafe\u0301"), text("b")}, {text("x"), text("c"), {}}})
	if want := "東京  a\ncafe\u0301  b\nx     c\n"; out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}

func TestPlanLeadsWithWhatItDestroys(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("plan", held).expect(0, "Plan 7c1e9a42 of infra/prod/db at 9f2c41d", "!history",
		`  - module.replicas["eu-west-1"].aws_db_instance.this  destroy`, "-/+ aws_db_instance.orders  replace",
		"~ storage_encrypted = false -> true  # forces replacement", "  ~ aws_security_group.db", `- tags.temporary`, "  + aws_kms_key.orders",
		"moved from", "Outputs:", "Changed outside of git:", "2 to add, 1 to change, 2 to destroy", "driftless approve")
	c.run("plan", string(apitest.Settled)).expect(0, "This plan is history")
	c.run("plan", held, "--ref", "next").expect(0, "preview of next", "needs_approval: destructive")
	c.run("plan", "infra/staging/network", "--ref", "next").expect(1, "No plan could be made", "main.tf:14")
}

func TestOutputsHideSensitiveValuesAndKeepNumbersExact(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("outputs", held).expect(0, "id        = 9223372036854775808", "password  = (sensitive)", "!canary")
	c.run("outputs", held, "--json").expect(0, `"id": 9223372036854775808`, `"password": null`)
	c.run("outputs", held, "--json", "--show-sensitive").expect(0, `"password": "canary-password"`)
}

func TestJSONIsOneDocumentWhoseListsAreNeverNull(t *testing.T) {
	bare := apitest.Script{Status: api.Status{Stacks: []api.Stack{{ID: apitest.Held, Condition: stack.Condition{Status: stack.InSync}}}}}
	bare.Plans = map[stack.ID]stack.Plan{apitest.Held: {}}
	c := newConsole(t, bare)
	for line, want := range map[string]string{
		"status": `"sources": []`, "status none": `"stacks": []`, "sync": `"warnings": []`, "runs": `"runs": []`, "plan S": `"changes": []`,
		"outputs S": "{}", "approve S --plan 1": `"warnings": []`, "pause S": `"stacks": [`, "destroy S": `"plan": null`,
		"forget S": `"forgotten"`, "unlock S": `"released": null`, "restore S --yes": `"changes": []`, "version": `"version"`,
		"snapshots list": `"snapshots": []`, "snapshots take": `"protected": []`, "snapshots show S": `"addresses": []`,
		"snapshots diff S": `"changes": []`, "snapshots verify": `"damaged": []`,
	} {
		if got := c.run(strings.Fields(strings.Replace(line, "S", held, 1)+" --json")...).expect(0, want); !json.Valid([]byte(got.stdout)) {
			t.Errorf("%s printed %s", line, got.stdout)
		}
	}
}

func TestListsAndSnapshots(t *testing.T) {
	script := apitest.Estate()
	script.Damaged = []api.Damage{{Stack: apitest.Held, Snapshot: "s1", Copy: "s3://bucket/s1", Error: "checksum differs"}}
	c := newConsole(t, script)
	c.run("runs", "infra/prod/*", "-n", "9").expect(0, "held: destructive", "5m12s", "oncall", "applied", "!staging")
	c.called("Runs", "[{[infra/prod/*] 9}]")
	c.run("snapshots", "list").expect(0, "s2", "after_apply", "s1", "local, remote")
	c.run("snapshots", "show", held).expect(0, "Serial", "18", "aws_kms_key.orders")
	c.run("snapshots", "diff", held, "s1").expect(0, "aws_security_group.db  changed", "aws_kms_key.orders  added")
	c.called("DiffSnapshots", "[infra/prod/db s1 ]")
	c.run("snapshots", "verify").expect(1, "s1 of infra/prod/db is damaged", "s3://bucket/s1", "2 checked, 1 damaged")
	c.run("snapshots", "lsit").expect(1, "unknown command")
}

func TestABucketThatIsDownFailsAVerificationAndIsNoDamage(t *testing.T) {
	script := apitest.Estate()
	script.Status.Backups.Error = "no route to host"
	newConsole(t, script).run("snapshots", "verify").expect(1, "could not be listed", "no route to host", "0 damaged")
}

func TestAPlanThatApprovalDoesNotApplySaysSoFirst(t *testing.T) {
	script := apitest.Estate()
	script.Status.Stacks[4].Reason = stack.ReasonBackendChanged
	c := newConsole(t, script)
	c.run("plan", held).expect(0, "does not apply this plan", "Plan 7c1e9a42")
	c.atTerminal("n\n", "approve", held).expect(1, "does not apply this plan", "Plan 7c1e9a42")
}

func TestNoTextReachesTheTerminalAsACommand(t *testing.T) {
	const nasty = "é\x1b]0;title\a\r\u009b2J\u202e"
	script := apitest.Estate()
	st, plan := &script.Status.Stacks[4], script.Plans[apitest.Held]
	st.Message, st.Dir, st.Warnings, script.Status.Stacks[0].ID = nasty, nasty, []string{nasty}, nasty
	plan.Changes[0].Address, plan.Changes[0].MovedFrom = nasty, nasty
	plan.Changes[0].Attributes = []stack.AttributeDiff{{Path: nasty, Before: nasty, After: "a\n  + forged.resource"}}
	script.Log, script.Runs[0].Actor, script.Lock.Who = "a\r\n"+nasty, nasty, nasty
	script.Outputs = stack.Values{nasty: {JSON: []byte(rig.Encode(t, nasty))}}
	script.Errors = map[string]error{"Reject": api.Errorf(api.CodeConflict, nasty)}
	c := newConsole(t, script)
	for _, line := range []string{"status", "status S", "plan S", "runs", "logs S", "outputs S", "snapshots diff S", "snapshots show S", "unlock S", "reject S"} {
		got := c.run(strings.Fields(strings.Replace(line, "S", held, 1))...)
		got.expect(got.code, `é\x1b]0;title\a\r\u009b2J\u202e`, "!\x1b", "!\r", "!\u009b", "!\u202e", "!\n  + forged")
	}
}

func TestCleanLeavesValidTextOnOneLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cleaned := clean(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		if !utf8.ValidString(cleaned) || strings.ContainsFunc(cleaned, unicode.IsControl) || clean(cleaned) != cleaned {
			t.Fatalf("got %q", cleaned)
		}
	})
}

func TestColourIsForATerminalThatWantsIt(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	c.atTerminal("", "status").expect(0, "\x1b[32min_sync\x1b[0m")
	t.Setenv("NO_COLOR", "1")
	c.atTerminal("", "status").expect(0, "in_sync", "!\x1b")
}

func TestStackNamesAreCompleted(t *testing.T) {
	c := newConsole(t, apitest.Estate())
	c.run("__complete", "approve", "infra/prod/d").expect(0, "infra/prod/db\tneeds_approval", "!infra/prod/app")
	c.run("__complete", "approve", held, "").expect(0, "!infra/")
	c.run("__complete", "snapshots", "take", held, "e").expect(0, "edge/cdn", "edge/dns")
}
