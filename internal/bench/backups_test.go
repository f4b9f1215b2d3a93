package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

var (
	passStacks = flag.Int("pass-stacks", 1000, "how many stacks a scheduled snapshot pass covers")
	stateSize  = flag.Int("state-mb", 50, "the size of the state that is snapshotted and restored")
)

// BenchmarkSnapshotPass times a scheduled pass over unchanged stacks on the default backend, and
// pushes while such passes follow one another.
func BenchmarkSnapshotPass(b *testing.B) {
	f := &fleet{b: b, repo: newMonorepo(b, *passStacks), figures: newTable(b, "Stacks", "Measure", "Result", "Target"), size: *passStacks}
	// A committed state gives each stack a resource without an apply.
	seeds := map[string]string{}
	for i := range f.size {
		seeds[stackDir(i)+"/terraform.tfstate"] = stateOf(fmt.Sprint("lineage-", i), 1, 1, func(int) (input, output string) { return "null", "null" })
		seeds[stackDir(i)+"/thing.tf"] = `resource "terraform_data" "x" { count = 1 }`
		f.planned = append(f.planned, stack.ID("infra/"+stackDir(i)))
	}
	f.repo.commit(b, seeds)
	f.Daemon = rig.NewDaemon(b, f.config("1h")).Start()
	f.Converge()
	if stored := strings.Count(f.Must("snapshots", "take"), "stored"); stored != f.size {
		b.Fatalf("%d of %d stacks have a state", stored, f.size)
	}

	pushes := min(quick**repeat, f.size/2)
	f.add("Push, no pass: from the fetch to its run", short(f.pushDelay(f.planned[:pushes])), "")
	f.Must("snapshots", "take")
	f.Reconfigure(f.config("1h") + `backups { schedule = "@every 10s" }`)
	f.nextPass() // The first may be one that was due before the reload.
	pass := repeated(*repeat, f.nextPass)
	f.add("Scheduled pass, nothing changed", pass.String(), target("5 s", pass.wall < 5*time.Second))
	f.Reconfigure(f.config("1h") + `backups { schedule = "@every 1s" }`)
	f.within("Push, a pass each second: from the fetch to its run", f.pushDelay(f.planned[pushes:2*pushes]), 250*time.Millisecond)
	if failures := f.Metric("driftless_snapshots_total", `result="failure"`); failures > 0 {
		b.Fatalf("%v snapshots failed", failures)
	}
}

func (f *fleet) pushDelay(ids []stack.ID) time.Duration {
	var delays []cost
	for _, id := range ids {
		_, fetched, run := f.push(id)
		delays = append(delays, cost{wall: run.Started.Sub(fetched)})
	}
	return typical(delays).wall
}

// nextPass waits for a pass, and takes its time from when it was due to its end, pruning included.
func (f *fleet) nextPass() cost {
	times := func() (last, next time.Time) {
		backups := rig.Decode[struct {
			Backups struct {
				Last time.Time `json:"last_pass"`
				Next time.Time `json:"next_pass"`
			}
		}](f.b, f.Must("status", "--json", string(f.planned[0]))).Backups
		return backups.Last, backups.Next
	}
	var due, ended time.Time
	rig.Eventually(f.b, "a pass to be near", func() bool { _, due = times(); return time.Until(due) > 0 && time.Until(due) < time.Minute })
	cpu := cpuOf(f.b, f.Daemon)
	for time.Sleep(time.Until(due)); !ended.After(due); ended, _ = times() {
		time.Sleep(time.Second) // Asking more often would take a core from what is measured.
	}
	return cost{ended.Sub(due), cpuOf(f.b, f.Daemon) - cpu}
}

// stateOf is a state with instances of terraform_data.x, whose values are given as JSON.
func stateOf(lineage string, serial, instances int, values func(i int) (input, output string)) string {
	all := make([]string, instances)
	for i := range all {
		input, output := values(i)
		all[i] = fmt.Sprintf(`{"index_key": %d, "schema_version": 0, "attributes": {"id": "%[1]d", "input": %s, "output": %s, "triggers_replace": null}}`, i, input, output)
	}
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.9.1", "serial": %d, "lineage": %q, "outputs": {}, "resources": [{"mode": "managed",
"type": "terraform_data", "name": "x", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [%s]}]}`, serial, lineage, strings.Join(all, ",\n"))
}

// filled gives each instance 2 kB of input.
func filled(letter string) func(int) (input, output string) {
	return func(i int) (input, output string) {
		return fmt.Sprintf(`{"type": "string", "value": "%s"}`, strings.Repeat(fmt.Sprintf("%s%09d", letter, i), 200)), "null"
	}
}

// BenchmarkLargeState shows the daemon's peak memory as it snapshots a large state, and restores it
// over one in which every resource differs.
func BenchmarkLargeState(b *testing.B) {
	figures := newTable(b, "Backend", "State", "Snapshot", "Restore", "Daemon's peak memory", "Target")
	for _, backend := range []string{"local", "s3"} {
		b.Run(backend, func(b *testing.B) {
			const id = "infra/app"
			d, write := stackOn(b, backend)
			lineage, instances := d.Snapshots(id)[0].Lineage, *stateSize*1e6/2160
			write(stateOf(lineage, 100, instances, filled("a")))
			take := timed(b, d.Command("snapshots", "take"))
			large := d.Snapshots(id)[0]
			write(stateOf(lineage, 101, instances, filled("b")))
			restore := timed(b, d.Command("restore", id, "--snapshot", string(large.ID), "--yes"))
			if all := d.Snapshots(id); !slices.ContainsFunc(all, func(s stack.Snapshot) bool { return s.Cause == stack.CauseAfterRestore && s.Resources == instances }) {
				b.Fatalf("the snapshots are %+v", all)
			}
			status, err := processOf(b, d).NewStatus()
			rig.Check(b, err)
			figures.add(backend, megabytes(uint64(large.Size))+", "+strconv.Itoa(instances)+" resources",
				short(take.wall), short(restore.wall), megabytes(status.VmHWM), target("300 MB", status.VmHWM < 300e6))
		})
	}
}

// stackOn returns a daemon with one stack, paused so that no plan is measured, and a way to write its state.
func stackOn(b *testing.B, backend string) (*rig.Daemon, func(state string)) {
	infra, manifest := rig.Infra{Repo: rig.NewRepo(b), Source: rig.AutoFirstApply}, ""
	var d *rig.Daemon
	write := func(state string) {
		rig.Check(b, os.WriteFile(filepath.Join(d.DataDir, "state", stack.ID("infra/app").Slug(), "terraform.tfstate"), []byte(state), 0o600))
	}
	if backend == "s3" {
		aws := rig.Moto(b)
		aws.CreateBucket("state")
		infra.Config, infra.Source = aws.Credentials("aws"), infra.Source+`credentials = ["aws"]`
		manifest = "credentials = [\"aws\"]\nbackend \"s3\" {\n  bucket = \"state\"\n  key = \"app\"\n  use_path_style = true\n}\n"
		write = func(state string) { aws.PutObject("state", "app", state) }
	}
	infra.Repo.Push(map[string]string{"app/driftless.hcl": manifest, "app/main.tf": `resource "terraform_data" "x" {}`})
	d = infra.Start(b)
	d.Converge()
	d.Must("pause", "infra/app")
	return d, write
}
