package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// pushUnderLoad fills the queue with drift checks, and then pushes to one stack after another.
func (f *fleet) pushUnderLoad() {
	f.Reconfigure(f.config("1h")) // So that the last fetch is the push's.
	f.keepChecking(f.planned[:len(f.planned)/4])
	before, times := f.pushRuns(), min(quick**repeat, len(f.planned)/2)
	var fromHook, fromFetch []cost
	for i := range times {
		sent, fetched, run := f.push(f.planned[len(f.planned)-1-i])
		fromHook, fromFetch = append(fromHook, cost{wall: run.Started.Sub(sent)}), append(fromFetch, cost{wall: run.Started.Sub(fetched)})
	}
	queued := fmt.Sprintf("Push, %.0f checks queued: ", f.Metric("driftless_queue_depth"))
	f.within(queued+"from the fetch to its run", typical(fromFetch).wall, 250*time.Millisecond)
	f.add(queued+"from the webhook to its run", short(typical(fromHook).wall), "")
	each := float64(f.pushRuns()-before) / float64(times)
	f.add(queued+"stacks planned", fmt.Sprint(each), target("1", each == 1))
}

func (f *fleet) pushRuns() int { return int(f.Metric("driftless_runs_total", `trigger="push"`)) }

// keepChecking has these stacks checked more often than the workers can manage.
func (f *fleet) keepChecking(ids []stack.ID) {
	manifests := map[string]string{}
	for _, id := range ids {
		manifests[fileOf(id, "driftless.hcl")] = `drift { every = "1s" }`
	}
	f.announce(manifests)
	rig.Eventually(f.b, "drift checks to be queued", func() bool { return int(f.Metric("driftless_queue_depth")) > len(ids)/4 })
}

func fileOf(id stack.ID, name string) string {
	return strings.TrimPrefix(string(id), "infra/") + "/" + name
}

// announce commits files, and sends the webhook.
func (f *fleet) announce(files map[string]string) (commit string, sent time.Time) {
	f.repo.commit(f.b, files)
	commit, sent = f.repo.Git("rev-parse", "main"), time.Now()
	sendHook(f.b, f.Daemon)
	return commit, sent
}

func (f *fleet) push(id stack.ID) (sent, fetched time.Time, run stack.Run) {
	commit, sent := f.announce(map[string]string{fileOf(id, "pushed.tf"): "locals { pushed = true }\n"})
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
