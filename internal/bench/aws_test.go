package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

var manyStacks = flag.Int("many", 20, "how many stacks are compared with Terragrunt")

// quick is how many times as often a drift check is timed as a baseline.
const quick = 3

// comparison adds one engine's rows to the table.
type comparison struct {
	*table
	engine stack.Engine
}

func (c comparison) faster(work string, theirs, ours cost, goal float64) {
	wall, cpu, text := ratios(theirs, ours)
	c.add(string(c.engine), work, theirs.String(), ours.String(), text, target(fmt.Sprintf("%g×", goal), min(wall, cpu) >= goal))
}

// BenchmarkTable compares driftless with a bare plan, the other controllers' steps and Terragrunt.
func BenchmarkTable(b *testing.B) {
	figures := newTable(b, "Engine", "Work", "Baseline", "driftless", "Gain", "Target")
	for _, engine := range rig.Engines() {
		c := comparison{figures, engine}
		b.Run(string(engine), func(b *testing.B) {
			b.Run("small", func(b *testing.B) {
				base := newBaseline(b, engine, "small")
				w := base.watch(b, 1)
				b.Run("bare", func(b *testing.B) { c.bare(b, base, w) })
				b.Run("many", func(b *testing.B) { c.many(b, base) })
				b.Run("peers", func(b *testing.B) { c.peers(b, base, w) }) // It changes the resources, so it is last.
			})
			b.Run("nested", c.nested)
		})
	}
}

func (c comparison) bare(b *testing.B, base baseline, w watched) {
	bare := repeated(*repeat, func() cost { return timed(b, base.barePlan(b)) })
	c.faster("Drift check, 5 resources, against a bare plan", bare, repeated(quick**repeat, func() cost { return w.check(b) }), 8)

	plan := rig.Background(b, base.barePlan(b))
	theirs := peakMemory(b, plan, plan.PID())
	idle := memoryOf(b, w.PID())
	ours := peakMemory(b, rig.Background(b, w.Command("sync")), w.PID()) - idle
	share := 100 * ours / theirs
	c.add(string(c.engine), "Peak memory of that check", megabytes(theirs), megabytes(ours), fmt.Sprintf("%d%%", share), target("60%", share <= 60))

	c.faster("First plan with an empty cache, against a bare plan", bare, repeated(*repeat, func() cost {
		rig.Check(b, os.RemoveAll(w.AcceleratorCache()))
		return w.check(b)
	}), 1)
}

func (c comparison) many(b *testing.B, base baseline) {
	w := base.watch(b, *manyStacks)
	work := fmt.Sprintf("%d such stacks, %d at a time, against Terragrunt", *manyStacks, runtime.NumCPU())
	c.faster(work, base.terragrunt(b, *manyStacks, runtime.NumCPU()), w.check(b), 7)
}

func (c comparison) peers(b *testing.B, base baseline, w watched) {
	times := (*repeat + 1) / 2
	c.faster("Drift check, 5 resources, against the peers' steps",
		repeated(times, func() cost { return base.peers(b, nil) }), repeated(quick**repeat, func() cost { return w.check(b) }), 15)

	revision := 0
	change := func(dir string) map[string]string {
		revision++
		return map[string]string{filepath.Join(dir, "revision.auto.tfvars"): fmt.Sprintf("revision = \"%d\"", revision)}
	}
	applied := func(took cost) cost {
		if got, _ := base.aws.Parameter("/bench/revision"); got != fmt.Sprint(revision) {
			b.Fatalf("revision %d was not applied: the parameter is %q", revision, got)
		}
		return took
	}
	ours := repeated(times, func() cost {
		w.repo.Push(change("s0"))
		return applied(served(b, w.Daemon, "sync"))
	})
	c.faster("Push to applied, against the peers' steps", repeated(times, func() cost { return applied(base.peers(b, change("."))) }), ours, 2.5)
}

func (c comparison) nested(b *testing.B) {
	base := newBaseline(b, c.engine, "nested")
	w := base.watch(b, 1)
	c.faster(fmt.Sprintf("Drift check, %d resources in nested modules, against a bare plan", w.Stack("infra/s0").Resources),
		repeated(*repeat, func() cost { return timed(b, base.barePlan(b)) }), repeated(*repeat, func() cost { return w.check(b) }), 2.5)
}
