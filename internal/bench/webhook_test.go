package bench

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

var hooks = flag.Int("hooks", 2000, "how many webhooks are timed")

// BenchmarkWebhook shows how soon a push is planned, and how soon a hook is answered while every worker is busy.
func BenchmarkWebhook(b *testing.B) {
	const workers = 2
	figures, repo := newTable(b, "Measure", "Result", "Target"), rig.NewRepo(b)
	repo.Push(map[string]string{"app/driftless.hcl": "", "app/main.tf": ""})
	d := rig.Infra{Repo: repo, Config: fmt.Sprint("workers = ", workers), Source: fmt.Sprintf("poll = \"1h\"\nwebhook_secret = %q", hookSecret)}.Start(b)
	d.WaitFor("infra/app", stack.InSync, "")

	var started, planned []cost
	for i := range 5 * *repeat {
		commit, sent := repo.Push(map[string]string{"app/main.tf": fmt.Sprintf("locals { n = %d }\n", i)}), time.Now()
		sendHook(b, d)
		time.Sleep(time.Second) // Asking meanwhile would take a core, and faster pushes would be paced.
		d.WaitUntil("infra/app", "be planned", func(s rig.Stack) bool { return s.Commit == commit && s.Activity == stack.Idle })
		runs := d.Runs("infra/app")
		run := runs[slices.IndexFunc(runs, func(r stack.Run) bool { return r.Trigger == stack.TriggerPush })]
		started, planned = append(started, cost{wall: run.Started.Sub(sent)}), append(planned, cost{wall: run.Finished.Sub(sent)})
	}
	figures.add("From a push's webhook to the start of its plan", short(typical(started).wall), target("500 ms", typical(started).wall < 500*time.Millisecond))
	figures.add("… to the end of that plan", short(typical(planned).wall), "")

	// These runs compute until the daemon stops.
	for i := range workers {
		repo.Write(map[string]string{
			fmt.Sprintf("busy%d/main.tf", i):       "",
			fmt.Sprintf("busy%d/driftless.hcl", i): `hook "before_init" { command = ["sh", "-c", "while :; do :; done"] }`,
		})
	}
	repo.Commit("Occupy the workers")
	sendHook(b, d)
	rig.Eventually(b, "every worker to be busy", func() bool { return d.Metric("driftless_workers_busy") == workers })
	answers := make([]time.Duration, *hooks)
	for i := range answers {
		time.Sleep(2 * time.Millisecond) // So that they span several fetches.
		answers[i] = sendHook(b, d)
	}
	d.Stop()
	slices.Sort(answers)
	median, p99 := answers[len(answers)/2], answers[len(answers)*99/100]
	figures.add("A webhook's answer with every worker busy: median, p99",
		fmt.Sprintf("%.1f ms, %.1f ms", median.Seconds()*1000, p99.Seconds()*1000), target("10 ms at p99", p99 < 10*time.Millisecond))
}

// sendHook sends a push's webhook, and returns how long the answer took.
func sendHook(b *testing.B, d *rig.Daemon) time.Duration {
	header, sent := http.Header{"X-Gitlab-Event": {"Push Hook"}, "X-Gitlab-Token": {hookSecret}}, time.Now()
	if answer := rig.Request(b, http.MethodPost, d.URL+"/hooks/infra", header, "{}"); answer.Code != http.StatusAccepted {
		b.Fatalf("the webhook got %d: %s", answer.Code, answer.Body)
	}
	return time.Since(sent)
}
