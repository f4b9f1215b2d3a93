package bench

import (
	"flag"
	"fmt"
	"net/http"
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
	sizes  = flag.String("stacks", "1000,10000", "the sizes of the generated repositories")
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
			f.Daemon = rig.NewDaemon(b, f.config("10s", "24h"))
			f.firstStart()
			f.idle()
			f.restart()
			f.pushUnderLoad()
		})
	}
}

func (f *fleet) config(poll, drift string) string {
	return rig.Infra{Repo: f.repo.Repo, Source: fmt.Sprintf(
		"poll = %q\nwebhook_secret = %q\ndefaults {\n  drift { every = %q }\n}\n", poll, hookSecret, drift)}.HCL(f.b)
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

// pushUnderLoad makes every drift check due, and then pushes to one stack after another.
func (f *fleet) pushUnderLoad() {
	f.Reconfigure(f.config("1h", "1s"))
	rig.Eventually(f.b, "the queue to fill", func() bool { return int(f.Metric("driftless_queue_depth")) > len(f.planned)/2 })
	const runs, pushes = "driftless_runs_total", `trigger="push"`
	before, times := f.Metric(runs, pushes), min(quick**repeat, len(f.planned))
	var fromHook, fromFetch []cost
	for i := range times {
		sent, fetched, run := f.push(f.planned[len(f.planned)-1-i])
		fromHook, fromFetch = append(fromHook, cost{wall: run.Started.Sub(sent)}), append(fromFetch, cost{wall: run.Started.Sub(fetched)})
	}
	queued := fmt.Sprintf("Push, %.0f checks queued: ", f.Metric("driftless_queue_depth"))
	f.within(queued+"from the fetch to its run", typical(fromFetch).wall, 250*time.Millisecond)
	f.add(queued+"from the webhook to its run", short(typical(fromHook).wall), "")
	each := (f.Metric(runs, pushes) - before) / float64(times)
	f.add(queued+"stacks planned", fmt.Sprint(each), target("1", each == 1))
}

func (f *fleet) push(id stack.ID) (sent, fetched time.Time, run stack.Run) {
	f.repo.commit(f.b, map[string]string{strings.TrimPrefix(string(id), "infra/") + "/pushed.tf": "locals { pushed = true }\n"})
	commit := f.repo.Git("rev-parse", "main")
	sent = time.Now()
	hook := http.Header{"X-Gitlab-Event": {"Push Hook"}, "X-Gitlab-Token": {hookSecret}}
	if answer := rig.Request(f.b, http.MethodPost, f.URL+"/hooks/infra", hook, "{}"); answer.Code >= 300 {
		f.b.Fatalf("the webhook got %d: %s", answer.Code, answer.Body)
	}
	time.Sleep(time.Second) // Asking meanwhile would take a core from what is measured.
	rig.Eventually(f.b, "the push's run", func() bool {
		runs := f.Runs(id)
		i := slices.IndexFunc(runs, func(r stack.Run) bool { return r.Commit == commit && r.Trigger == stack.TriggerPush })
		if i >= 0 {
			run = runs[i]
		}
		return !run.Finished.IsZero()
	})
	status := rig.Decode[struct{ Sources []struct{ Fetched time.Time } }](f.b, f.Must("status", "--json", string(id)))
	return sent, status.Sources[0].Fetched, run
}
