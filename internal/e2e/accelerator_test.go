package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const (
	acceleratedRuns      = "driftless_accelerator_runs_total"
	acceleratorFallbacks = "driftless_accelerator_fallbacks_total"
)

// acceleratedModule keeps its state outside the daemon, and kills its provider once if told to.
func acceleratedModule(outside string) string {
	return fmt.Sprintf(`
terraform {
  backend "local" { path = "%[1]s/state" }
}
resource "random_id" "a" { byte_length = 2 }
data "external" "answer" {
  program = ["sh", "-c", "if rm '%[1]s/crash' 2>/dev/null; then kill -KILL $PPID; fi; cat '%[1]s/answer'"]
}
output "answer" { value = data.external.answer.result.value }
`, outside)
}

func TestTheAcceleratorFallsBackToTheRightResult(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const id = "infra/app"
		outside, repo := t.TempDir(), rig.NewRepo(t)
		rig.WriteFiles(t, outside, map[string]string{"answer": `{"value": "first"}`})
		repo.Push(map[string]string{"app/driftless.hcl": "", "app/main.tf": acceleratedModule(outside)})
		d := rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply}.Start(t)
		d.Converge()

		// check changes the answer, which the next plan must see, and counts the fall-backs so far.
		check := func(answer string, fallbacks float64, labels ...string) {
			t.Helper()
			rig.WriteFiles(t, outside, map[string]string{"answer": fmt.Sprintf(`{"value": %q}`, answer)})
			d.Converge()
			if got := d.Outputs(id)["answer"]; got != answer {
				t.Fatalf("the output is %q, want %q", got, answer)
			}
			if got := d.Metric(acceleratorFallbacks, labels...); got != fallbacks {
				t.Fatalf("%s: %v fall-backs %v, want %v\n%s", answer, got, labels, fallbacks, d.Must("logs", id))
			}
		}
		check("on by default", 0)
		if d.Metric(acceleratedRuns) == 0 {
			t.Fatal("no plan went through the accelerator")
		}

		rig.WriteFiles(t, outside, map[string]string{"crash": ""})
		check("after a crash", 1, `cause="crash"`)

		schemas, err := filepath.Glob(filepath.Join(d.AcceleratorCache(), "*", "schemas", "*.pb"))
		rig.Check(t, err)
		rig.Check(t, os.Truncate(schemas[0], 10))
		check("with a damaged cache", 1, `cause="cache"`)
		check("with a mended cache", 2)

		// Somebody adds a resource of a type that neither the code nor the last state seen names.
		rig.WriteFiles(t, outside, map[string]string{"main.tf": acceleratedModule(outside) + `resource "random_pet" "stray" {}`})
		for _, args := range [][]string{{"init"}, {"apply", "-auto-approve"}} {
			cmd := exec.Command(rig.Tool(t, string(engine)), args...)
			cmd.Dir, cmd.Env = outside, rig.Env(t)
			rig.Must(t, cmd)
		}
		d.Sync()
		if plan := d.Expect(id, stack.NeedsApproval, stack.ReasonDestructive).Plan; plan.Destroy != 1 {
			t.Errorf("the plan is %+v, want the stray resource destroyed", plan)
		}
		if got := d.Metric(acceleratorFallbacks); got != 3 {
			t.Errorf("%v fall-backs, want one more for the missing type", got)
		}
		if left := d.Workers(); len(left) > 0 {
			t.Errorf("processes are left: %v", left)
		}
	})
}

func TestTheAcceleratorCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	repo := rig.NewRepo(t)
	repo.Push(map[string]string{"app/driftless.hcl": "", "app/main.tf": `resource "random_id" "a" { byte_length = 2 }`})
	d := rig.Infra{Repo: repo, EngineSettings: "accelerate = false", Source: rig.AutoFirstApply}.Start(t)
	d.Converge()
	if d.Metric(acceleratedRuns) != 0 || rig.Exists(d.AcceleratorCache()) {
		t.Error("the accelerator was used")
	}
}
