package apitest

import (
	"encoding/json"
	"time"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// Two stacks of Estate: one whose plan waits, and one that is in sync.
const (
	Held    stack.ID = "infra/prod/db"
	Settled stack.ID = "infra/staging/app"
)

const estateCommit = "9f2c41d07be35a1c8d6e0f4b2a7c9d1e3f5a6b8c"

// Estate is a script with stacks in most statuses, and some of everything else.
func Estate() Script {
	now := time.Now().UTC().Truncate(time.Second)
	plan := heldPlan(now)
	return Script{
		Status: api.Status{
			Sources: []api.Source{
				{Name: "edge", URL: "https://git.example.com/acme/edge.git", Ref: "main", Commit: estateCommit, Subject: "Add the shop's records", Fetched: now.Add(-time.Minute)},
				{Name: "infra", URL: "git@git.example.com:acme/infra.git", Ref: "main", Commit: estateCommit, Subject: "Encrypt the orders database", Fetched: now.Add(-20 * time.Second)},
			},
			Stacks:  estateStacks(now, plan.Summary()),
			Backups: api.Backups{Remote: "s3://acme-backups/driftless", LastPass: now.Add(-25 * time.Minute), NextPass: now.Add(35 * time.Minute)},
		},
		Plans: map[stack.ID]stack.Plan{Held: plan, Settled: {ID: "0b5d77e1", Stack: Settled, Commit: estateCommit, Time: now.Add(-time.Hour), Changes: plan.Changes[:1]}},
		Runs: []stack.Run{
			{ID: "3", Stack: Held, Trigger: stack.TriggerPush, Commit: estateCommit, Subject: "Encrypt the orders database", Result: stack.ResultHeld, Reason: stack.ReasonDestructive, Plan: new(plan.Summary()), Drift: 1, Started: now.Add(-4 * time.Minute), Finished: now.Add(-233 * time.Second)},
			{ID: "2", Stack: Settled, Trigger: stack.TriggerDrift, Commit: estateCommit, Result: stack.ResultNoChanges, Started: now.Add(-9 * time.Minute), Finished: now.Add(-538 * time.Second)},
			{ID: "1", Stack: Held, Trigger: stack.TriggerApprove, Actor: "oncall", Commit: "41d0aa3", Subject: "Add a read replica", Result: stack.ResultApplied, Applied: true, Plan: &stack.PlanSummary{ID: "55aa01c3", Add: 1}, Started: now.Add(-26 * time.Hour), Finished: now.Add(-26*time.Hour + 312*time.Second)},
		},
		Log: "Planning with tofu 1.11.5\naws_db_instance.orders: Refreshing state… [id=orders]\nPlan: 2 to add, 1 to change, 2 to destroy.\n",
		Outputs: stack.Values{
			"host":     {JSON: json.RawMessage(`"orders.db.example.com"`)},
			"id":       {JSON: json.RawMessage(`9223372036854775808`)},
			"password": {JSON: json.RawMessage(`"canary-password"`), Sensitive: true},
		},
		Snapshots: []api.Snapshot{
			{Local: true, Snapshot: stack.Snapshot{ID: "s2", Stack: Held, Time: now.Add(-25 * time.Hour), Cause: stack.CauseAfterApply, Commit: "41d0aa3", Serial: 18, Resources: 12}},
			{Local: true, Remote: true, Snapshot: stack.Snapshot{ID: "s1", Stack: Held, Time: now.Add(-26 * time.Hour), Cause: stack.CauseBeforeApply, Commit: "41d0aa3", Serial: 17, Resources: 11}},
		},
		Changes: plan.Changes[:2],
		Lock:    &stack.Lock{ID: "lock-1", Who: "deploy@laptop", Operation: "OperationTypeApply", Created: now.Add(-time.Hour)},
		Command: api.Command{Path: "/bin/sh", Dir: "/", Env: []string{"GREETING=hello"}},
	}
}

func heldPlan(now time.Time) stack.Plan {
	return stack.Plan{
		ID: "7c1e9a42", Stack: Held, Commit: estateCommit, Time: now.Add(-4 * time.Minute),
		Changes: []stack.Change{
			{Address: "aws_kms_key.orders", Action: stack.Create, Attributes: []stack.AttributeDiff{
				{Path: "arn", After: "(known after apply)"}, {Path: "enable_key_rotation", After: "true"},
			}},
			{Address: "aws_security_group.db", Action: stack.Update, Attributes: []stack.AttributeDiff{
				{Path: "ingress[0].cidr_blocks[0]", Before: `"0.0.0.0/0"`, After: `"10.20.0.0/16"`}, {Path: "tags.temporary", Before: `"yes"`},
			}},
			{Address: "aws_db_instance.orders", Action: stack.Replace, Attributes: []stack.AttributeDiff{
				{Path: "password", Before: "(sensitive)", After: "(sensitive)"},
				{Path: "storage_encrypted", Before: "false", After: "true", ForcesReplace: true},
			}},
			{Address: `module.replicas["eu-west-1"].aws_db_instance.this`, Action: stack.Delete},
			{Address: "aws_db_subnet_group.private", Action: stack.NoOp, MovedFrom: "aws_db_subnet_group.main"},
		},
		Outputs: []stack.Change{{Address: "output.host", Action: stack.Update, Attributes: []stack.AttributeDiff{
			{Path: "value", Before: `"orders.db.example.com"`, After: "(known after apply)"},
		}}},
		Drift: []stack.Change{{Address: "aws_security_group.db", Action: stack.Update, Attributes: []stack.AttributeDiff{
			{Path: "ingress[0].cidr_blocks[0]", Before: `"10.20.0.0/16"`, After: `"0.0.0.0/0"`},
		}}},
	}
}

func estateStacks(now time.Time, held stack.PlanSummary) []api.Stack {
	const calm, applied = stack.ResultNoChanges, stack.ResultApplied
	at := func(id stack.ID, status stack.Status, reason stack.Reason, message string, last stack.Result, needs ...stack.ID) api.Stack {
		return api.Stack{
			ID: id, Condition: stack.Condition{Status: status, Reason: reason, Message: message},
			Commit: estateCommit, AppliedCommit: "41d0aa3", Dir: string(id[len(id.Source())+1:]), Engine: stack.Tofu, EngineVersion: "1.11.5",
			Location: stack.Location("s3 bucket=acme-state key=" + id + ".tfstate"), Resources: 12, Dependencies: needs,
			Recent: []stack.Result{last, calm, calm, applied, calm, calm, calm, applied, calm, calm},
			Since:  now.Add(-4 * time.Minute), Checked: now.Add(-time.Duration(len(id)) * 20 * time.Second), NextCheck: now.Add(6 * time.Minute),
		}
	}
	stacks := []api.Stack{
		at("edge/cdn", stack.Drifted, stack.ReasonReportOnly, "aws_cloudfront_distribution.shop differs from git, and this stack only reports.", stack.ResultHeld),
		at("edge/dns", stack.InSync, "", "", applied),
		at("infra/prod/app", stack.Waiting, stack.ReasonDependency, "It waits for infra/prod/db.", calm, Held, "infra/prod/network"),
		at("infra/prod/cache", stack.InSync, "", "", calm, "infra/prod/network"),
		at(Held, stack.NeedsApproval, stack.ReasonDestructive, "The plan replaces aws_db_instance.orders. Run `driftless approve infra/prod/db --plan 7c1e9a42`.", stack.ResultHeld, "infra/prod/network"),
		at("infra/prod/network", stack.InSync, "", "", calm),
		at("infra/sandbox", stack.Paused, "", "Paused by oncall: load test.", calm),
		at(Settled, stack.InSync, "", "", calm, "infra/staging/network", "infra/prod/network"),
		at("infra/staging/network", stack.Failed, stack.ReasonPlan, "staging/network/main.tf:14: Reference to undeclared input variable.", stack.ResultFailed),
	}
	stacks[0].Drift, stacks[0].Plan = 1, &stack.PlanSummary{ID: "3e90d1f7", Change: 1}
	stacks[3].Activity = stack.Planning
	stacks[4].Drift, stacks[4].Plan = 1, &held
	stacks[6].Warnings = []string{"The manifest's backend block changes the module's bucket."}
	return stacks
}
