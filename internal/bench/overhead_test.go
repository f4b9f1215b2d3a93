package bench

import (
	"testing"
	"time"

	"driftless/internal/rig"
)

// BenchmarkOverhead shows what the daemon adds where there is no provider, and so nothing to save.
func BenchmarkOverhead(b *testing.B) {
	figures := newTable(b, "Engine", "Work", "Bare plan", "driftless", "Cost", "Target")
	times := 10 * *repeat
	for _, engine := range rig.Engines() {
		b.Run(string(engine), func(b *testing.B) {
			base := newBaseline(b, engine, "builtin")
			w := base.watch(b, 1)
			bare := repeated(times, func() cost { return timed(b, base.barePlan(b)) })

			// A check that a timer starts pays for no command and no fetch.
			var commands, runs []cost
			for range times {
				before := cpuOf(b, w.Daemon)
				commands = append(commands, served(b, w.Daemon, "sync"))
				cpu, last := cpuOf(b, w.Daemon)-before, w.Runs("infra/s0")[0]
				runs = append(runs, cost{last.Finished.Sub(last.Started), cpu})
			}
			run := typical(runs)
			wall, cpu, text := ratios(run, bare)
			figures.add(string(engine), "Drift check of a terraform_data: the run", bare.String(), run.String(), text, target("1.5× at most", max(wall, cpu) <= 1.5))
			_, _, text = ratios(typical(commands), bare)
			figures.add(string(engine), "The same with the sync command and its fetch", bare.String(), typical(commands).String(), text, "")

			status := repeated(times, func() cost { return served(b, w.Daemon, "status") })
			figures.add(string(engine), "status", "", status.String(), "", target("100 ms", status.wall < 100*time.Millisecond))
		})
	}
}
