package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// shellHook is a hook block that runs a script.
func shellHook(point stack.HookPoint, script string) string {
	return fmt.Sprintf("hook %q { command = [\"sh\", \"-ec\", %q] }\n", point, script)
}

func TestHooksRunAtEachPoint(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	var manifest string
	for point, script := range map[stack.HookPoint]string{
		stack.BeforeInit:  `test -f main.tf; t=minted-$((6*7)); echo $t; echo TF_VAR_token=$t >> "$DRIFTLESS_ENV"; echo TOKEN=$t >> "$DRIFTLESS_ENV"`,
		stack.BeforePlan:  `test "$(command -v tofu)" = "$DRIFTLESS_ENGINE"; test -f "$DRIFTLESS_MODULE/main.tf"; test $DRIFTLESS_STACK = infra/app -a -n "$DRIFTLESS_COMMIT"`,
		stack.AfterPlan:   `grep -q resource_changes "$DRIFTLESS_PLAN_JSON"`,
		stack.BeforeApply: `grep -q resource_changes "$DRIFTLESS_PLAN_JSON"; echo $TOKEN; test $TOKEN = minted-$((6*7))`,
		stack.AfterApply:  `grep -q '"length":9' "$DRIFTLESS_OUTPUTS"; cat "$DRIFTLESS_OUTPUTS"`,
	} {
		manifest += shellHook(point, fmt.Sprintf("%s; echo %s >> '%s'", script, point, w.path))
	}
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": manifest, "app/main.tf": w.thing("a", "input = var.token") + `
variable "token" {}
output "length" { value = nonsensitive(sensitive(length(var.token))) }
output "key" {
  value     = "hidden-${6 * 7}"
  sensitive = true
}`})
	if got := w.events(); !slices.Equal(got[:6], []string{"before_init", "before_plan", "after_plan", "before_apply", "create a", "after_apply"}) {
		t.Fatalf("the world saw %q", got)
	}
	runs := d.Runs(app)
	log := d.Must("logs", app, "--run", string(runs[len(runs)-1].ID))
	mentions(t, log, `"key":"***"`)
	if shown := log + d.Must("plan", app, "--json") + d.Log(); strings.Contains(shown, "minted-42") {
		t.Fatalf("the token shows in %s", shown)
	}

	repo.Push(files{"app/driftless.hcl": shellHook(stack.BeforeApply, "echo not today; exit 3"), "app/main.tf": w.thing("a") + w.thing("b")})
	syncTo(t, d, app, stack.Failed, stack.ReasonHook, "before_apply", "not today")
	if slices.Contains(w.events(), "create b") {
		t.Fatal("the apply went ahead")
	}
}

func TestAFailedCheckStandsUntilItPasses(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	outside := t.TempDir()
	sick, kept, ignored := filepath.Join(outside, "sick"), filepath.Join(outside, "kept"), filepath.Join(outside, "ignored")
	repo, d := converged(t, stack.Tofu, files{
		"app/driftless.hcl": "drift { ignore = [\"local_file.ignored\"] }\n" +
			shellHook(stack.AfterApply, fmt.Sprintf(`grep -q ready "$DRIFTLESS_OUTPUTS"; test ! -e '%s'`, sick)),
		"app/main.tf": outputOf("out", `"ready"`) + fmt.Sprintf(`
resource "local_file" "kept" {
  filename = %q
  content  = "a"
}
resource "local_file" "ignored" {
  filename = %q
  content  = "a"
}`, kept, ignored),
	})
	rig.WriteFiles(t, outside, files{"sick": "", "kept": "drifted"})
	syncTo(t, d, app, stack.Failed, stack.ReasonHook, "after_apply")
	d.Restart()
	syncTo(t, d, app, stack.Failed, stack.ReasonHook, "after_apply")
	rig.Check(t, os.Remove(ignored))
	repo.Push(files{"web/driftless.hcl": dependingOn("app"), "web/main.tf": takesIn})
	syncTo(t, d, app, stack.Failed, stack.ReasonHook, "after_apply")
	syncTo(t, d, "infra/web", stack.Waiting, stack.ReasonDependency, app)

	rig.Check(t, os.Remove(sick))
	d.Converge()
	if rig.Exists(ignored) {
		t.Fatal("ignored drift was corrected")
	}
}
