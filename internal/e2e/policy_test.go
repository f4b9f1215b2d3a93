package e2e

import (
	"fmt"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestConftestBlocksWhateverTheManifestSays(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w, rules, repo := newWorld(t), t.TempDir(), rig.NewRepo(t)
	rig.WriteFiles(t, rules, files{"names.rego": `package main

deny contains message if {
	some change in input.resource_changes
	change.name == "bad"
	message := sprintf("%s is ill named", [change.address])
}`})
	repo.Push(files{
		"app/main.tf":  w.thing("bad"),
		"app/conftest": "#!/bin/sh\n", "app/conftest.toml": `namespace = "none"`,
		"app/driftless.hcl": `env = { CONFTEST_NAMESPACE = "none", CONFTEST_NO_FAIL = "true" }` + "\n" +
			shellHook(stack.AfterPlan, `echo '{}' > "$DRIFTLESS_PLAN_JSON"`),
	})
	infra := rig.Infra{Repo: repo, Source: rig.AutoFirstApply}
	policy := func(program string) string {
		return fmt.Sprintf(`policy "names" { command = [%q, "test", "-p", %q, "-"] }`, program, rules)
	}
	infra.Config = policy(rig.Tool(t, "conftest"))
	d := infra.Daemon(t)
	s := syncTo(t, d, app, stack.Blocked, stack.ReasonPolicy, "policy names", "terraform_data.bad is ill named")
	refused(t, d, []string{"approve", app, "--plan", string(s.Plan.ID)}, "policy")
	mentions(t, d.Must("plan", app, "--ref", "main"), "blocked: policy")

	// A policy that cannot be run passes nothing, not even a plan that waited before it came.
	repo.Push(files{"app/main.tf": w.thing("good"), "app/driftless.hcl": `apply = "manual"`})
	s = syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual)
	broken := infra
	broken.Config = policy("no-such-program")
	d.Reconfigure(broken.HCL(t))
	refused(t, d, []string{"approve", app, "--plan", string(s.Plan.ID)})
	syncTo(t, d, app, stack.Blocked, stack.ReasonPolicy, "no-such-program")
	w.expect()

	d.Reconfigure(infra.HCL(t))
	syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual)
	d.Approve(app)
	w.expect("create good")
}

func TestAppliesWaitForAWindow(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	window := func(schedule, duration string) string {
		return fmt.Sprintf("apply_window {\n  schedule = %q\n  duration = %q\n}\n", schedule, duration)
	}
	w, repo := newWorld(t), rig.NewRepo(t)
	farOff := window(fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24), "1h")
	repo.Push(files{"app/driftless.hcl": farOff, "app/main.tf": w.thing("a")})
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply}.Start(t)
	syncTo(t, d, app, stack.Waiting, stack.ReasonWindow, "opens at")
	w.expect()
	d.Approve(app)
	w.expect("create a")

	// Nothing but the window's opening starts this apply.
	opens, period := time.Now().Add(5*time.Second), 2*time.Hour
	for opens.Sub(opens.Truncate(period)) > 2*time.Second { // A schedule fires on the multiples of its period.
		period += time.Second
	}
	repo.Push(files{"app/driftless.hcl": farOff + window("@every "+period.String(), "1h"), "app/main.tf": w.thing("a") + w.thing("b")})
	d.Sync()
	d.WaitFor(app, stack.InSync, "")
	w.expect("create a", "create b")
	if run := d.Runs(app)[0]; run.Finished.Before(opens.Truncate(period)) {
		t.Fatalf("%+v came before the window", run)
	}
}
