package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// BenchmarkLargeStack times each command and page on a stack of a thousand resources with a large
// state, and shows the daemon's peak memory up to each.
func BenchmarkLargeStack(b *testing.B) {
	const id, resources = "infra/app", 1000
	// A terraform_data holds its input twice. The first few resources are of a later version.
	code := func(changed int) map[string]string {
		return map[string]string{"app/driftless.hcl": "", "app/main.tf": fmt.Sprintf(`
resource "terraform_data" "x" {
  count = %d
  input = format("%%s %%d %%0%dd", count.index < %d ? "new" : "old", count.index, 0)
}
output "last" { value = terraform_data.x[%[1]d - 1].id }`, resources, *stateSize*1e6/resources/2, changed)}
	}
	repo := rig.NewRepo(b)
	repo.Push(code(0))
	// The stock engine makes the state, which then seeds the stack.
	stock := func(args ...string) *exec.Cmd {
		cmd := exec.Command(rig.Tool(b, string(stack.Tofu)), append([]string{"-chdir=" + repo.Dir + "/app"}, args...)...)
		cmd.Env = rig.Env(b)
		return cmd
	}
	rig.WriteFiles(b, repo.Dir, map[string]string{"app/terraform.tfstate": appliedState(resources, *stateSize*1e6/resources/2)})
	rig.Must(b, stock("apply", "-auto-approve"))
	repo.Git("clean", "--force", "--exclude", "terraform.tfstate")
	repo.Commit("Add the state")

	f := &fleet{b: b, Daemon: rig.Infra{Repo: repo, Source: "poll = \"1h\"\ndefaults { apply = \"manual\" }\n", Config: benchAccess}.Start(b)}
	f.Converge()
	figures := newTable(b, "Work", "Time", "Daemon's peak memory so far")
	note := func(work, took string) {
		status, err := processOf(b, f.Daemon).NewStatus()
		rig.Check(b, err)
		figures.add(work, took, megabytes(status.VmHWM))
	}
	commands := func(lines ...string) {
		for _, line := range lines {
			note(line, short(timed(b, f.Command(strings.Fields(line)...)).wall))
		}
	}
	pages := func(paths ...string) {
		for _, path := range paths {
			note("GET "+path, short(f.timeGet(f.URL+path)))
		}
	}
	preview := func(what string, changed int) {
		repo.Push(code(changed))
		start := time.Now()
		f.Sync(id)
		note("A push that changes "+what+", to its plan", short(time.Since(start)))
		if plan := f.Expect(id, stack.NeedsApproval, stack.ReasonManual).Plan; plan.Change != changed {
			b.Fatalf("the plan is %+v", plan)
		}
	}

	note("Seeding from the committed state", "")
	figures.add("A bare plan", short(timed(b, stock("plan", "-detailed-exitcode")).wall), "")
	repo.Remove("app/terraform.tfstate")
	repo.Commit("Remove the seed")
	f.Converge()
	f.Restart() // Reading the seed from git has set the peak.
	commands("sync", "status "+id, "outputs "+id, "snapshots take")
	preview("every resource", resources)
	commands("plan "+id, "logs "+id)
	pages("/stacks/" + id)
	preview("one resource", 1)
	commands("approve "+id+" --plan "+string(f.Stack(id).Plan.ID), "snapshots list", "snapshots show "+id, "snapshots diff "+id, "snapshots verify",
		"exec "+id+" -- version", "unlock "+id, "accept-state "+id)
	pages("/", "/snapshots/"+id)
	b.Logf("the state has %s", megabytes(uint64(f.Snapshots(id)[0].Size)))
}

// appliedState is what an apply of the large stack would leave. The engine takes many minutes to
// get there, for it writes the whole state after each resource.
func appliedState(resources, size int) string {
	return stateOf("large", 1, resources, func(i int) (input, output string) {
		value := fmt.Sprintf(`{"type": "string", "value": "old %d %0*d"}`, i, size, 0)
		return value, value
	})
}
