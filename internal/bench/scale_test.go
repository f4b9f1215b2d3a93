package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

var (
	sizes  = flag.String("stacks", "10,1000,10000", "the sizes of the generated repositories")
	settle = flag.Duration("settle", 100*time.Second, "how long first plans may take; stacks that have had none by then are paused")
	rest   = flag.Duration("idle", 20*time.Second, "how long the idle daemon is watched")
)

const hookSecret = "bench-webhook-secret"

// fleet is a daemon that watches a monorepo.
type fleet struct {
	*rig.Daemon
	b       *testing.B
	repo    *monorepo
	figures *table
	size    int
	planned []stack.ID
}

// BenchmarkScale shows how time, memory and disk grow with the repository.
func BenchmarkScale(b *testing.B) {
	figures := newTable(b, "Stacks", "Measure", "Result", "Target")
	for text := range strings.SplitSeq(*sizes, ",") {
		b.Run(text, func(b *testing.B) {
			size, err := strconv.Atoi(text)
			rig.Check(b, err)
			f := &fleet{b: b, repo: newMonorepo(b, size), figures: figures, size: size}
			f.Daemon = rig.NewDaemon(b, f.config("10s"))
			f.firstStart()
			f.idle()
			f.restart()
			f.interfaces()
			if size >= 100 { // Fewer stacks fill no queue.
				f.pushUnderLoad()
			}
		})
	}
}

func (f *fleet) config(poll string) string {
	return rig.Infra{Repo: f.repo.Repo, Source: fmt.Sprintf(
		"poll = %q\nwebhook_secret = %q\ndefaults {\n  drift { every = \"24h\" }\n}\n", poll, hookSecret),
		Config: benchAccess}.HCL(f.b)
}

func (f *fleet) add(measure, result, goal string) {
	f.figures.add(strconv.Itoa(f.size), measure, result, goal)
}

func (f *fleet) within(measure string, took, goal time.Duration) {
	f.add(measure, short(took), target(short(goal), took <= goal))
}

func (f *fleet) runs() int { return int(f.Metric("driftless_runs_total")) }
func (f *fleet) quiet() bool {
	return f.Metric("driftless_workers_busy")+f.Metric("driftless_queue_depth") == 0
}

func (f *fleet) firstStart() {
	start := time.Now()
	f.Start()
	rig.Eventually(f.b, "every stack to be known", func() bool { return len(f.Status().Stacks) == f.size })
	f.add("First start: clone, check out, find every stack", short(time.Since(start)), "")

	start, cpu := time.Now(), cpuOf(f.b, f.Daemon)
	for f.runs() < f.size && time.Since(start) < *settle {
		time.Sleep(2 * time.Second) // A scrape costs the daemon more than a stack's plan.
	}
	runs := time.Duration(f.runs())
	each := cost{time.Since(start) / runs, (cpuOf(f.b, f.Daemon) - cpu) / runs}
	f.pauseUnplanned()
	f.add(fmt.Sprintf("First init and plan, for each of %d", len(f.planned)), each.String(), "")
	f.add("Disk", f.du(f.DataDir), "")
}

func (f *fleet) pauseUnplanned() {
	pause := []string{"pause"}
	for _, s := range f.Status().Stacks {
		switch s.Status {
		case stack.InSync:
			f.planned = append(f.planned, s.ID)
		case stack.Pending:
			pause = append(pause, string(s.ID))
		default:
			f.b.Fatalf("%s is %s: %s", s.ID, s.Status, s.Message)
		}
	}
	if len(pause) > 1 {
		f.Must(pause...)
	}
	rig.Eventually(f.b, "the workers to rest", f.quiet)
}

// du gives a folder's size, and that of each large part.
func (f *fleet) du(dir string) string {
	var parts []string
	for line := range strings.Lines(rig.Must(f.b, exec.Command("du", "-k", "-d", "1", dir))) {
		text, path, _ := strings.Cut(strings.TrimSpace(line), "\t")
		kilobytes, err := strconv.ParseUint(text, 10, 64)
		rig.Check(f.b, err)
		if path == dir {
			parts = slices.Insert(parts, 0, megabytes(kilobytes<<10))
		} else if kilobytes > 1<<10 {
			parts = append(parts, strings.TrimPrefix(path, dir+"/")+" "+megabytes(kilobytes<<10))
		}
	}
	return strings.Join(parts, ", ")
}

func (f *fleet) idle() {
	const fetches = "driftless_fetches_total"
	polls := f.Metric(fetches)
	read, cpu := f.bytesRead(), cpuOf(f.b, f.Daemon)
	time.Sleep(*rest)
	share := 100 * (cpuOf(f.b, f.Daemon) - cpu).Seconds() / rest.Seconds()
	read = f.bytesRead() - read
	memory := memoryOf(f.b, f.PID())
	f.add("Idle: memory", megabytes(memory), target("150 MB", memory < 150e6))
	f.add("Idle: share of a core", fmt.Sprintf("%.2f%%", share), target("1%", share < 1))
	f.add(fmt.Sprintf("Idle: read in %.0f polls", f.Metric(fetches)-polls), fmt.Sprintf("%d kB", read/1000), "")
	f.within("status", repeated(quick**repeat, func() cost { return timed(f.b, f.Command("status")) }).wall, 200*time.Millisecond)
}

func (f *fleet) bytesRead() uint64 {
	io, err := processOf(f.b, f.Daemon).IO()
	rig.Check(f.b, err)
	return io.RChar
}

func (f *fleet) restart() {
	f.Stop()
	start := time.Now()
	f.Launch().Await("the daemon to be ready", rig.Answers(f.URL+"/readyz"))
	f.within("Restart: ready", time.Since(start), 2*time.Second)
	watch := *rest / 4
	time.Sleep(watch)
	inits, runs := int(f.Metric("driftless_inits_total")), f.runs()
	f.add("Restart: inits and runs in the next "+watch.String(), fmt.Sprintf("%d and %d", inits, runs), target("no init, no stampede", inits == 0 && runs <= 1))
}
