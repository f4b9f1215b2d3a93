package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func scrape(m *Metrics) string {
	recorder := httptest.NewRecorder()
	m.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
}

// expect takes samples, less the prefix.
func expect(t *testing.T, m *Metrics, samples ...string) {
	t.Helper()
	text := scrape(m)
	for _, sample := range samples {
		if !strings.Contains(text, "\n"+prefix+sample+"\n") {
			t.Errorf("no sample %s", sample)
		}
	}
}

func busy() *Metrics {
	now, failure := time.Now(), errors.New("no")
	m := New(func() []Stack {
		return []Stack{{ID: "infra/db", Status: stack.InSync, Since: now, Checked: now, LocalSnapshot: now, RemoteSnapshot: now}}
	})
	m.Run(stack.Run{Trigger: stack.TriggerDrift, Result: stack.ResultApplied, Applied: true, Drift: 2, Started: now, Finished: now.Add(time.Hour)})
	m.Run(stack.Run{Trigger: stack.TriggerDrift, Result: stack.ResultHeld, Drift: 1})
	m.Phase(PhaseInit, time.Second)
	m.Phase(PhasePlan, time.Second)
	m.Accelerated()
	m.Fallback("provider_died")
	m.Queue(3, 2, 4)
	m.Dequeued(stack.TriggerPush, time.Second)
	m.Fetch("down", time.Second, failure)
	m.Fetch("up", time.Second, nil)
	m.Reload(failure)
	m.Notification("slack", nil)
	m.Snapshot(stack.CauseSchedule, false, nil)
	m.Snapshot(stack.CauseSchedule, true, failure)
	m.Replication(5, failure)
	m.CountWebhooks(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/hooks/any", nil))
	return m
}

func TestEventsAreCounted(t *testing.T) {
	m := busy()
	expect(t, m,
		`runs_total{result="applied",trigger="drift"} 1`, `drift_detected_total 2`, `drift_corrected_total 1`,
		`run_duration_seconds_bucket{result="applied",le="1800"} 0`, `run_duration_seconds_bucket{result="applied",le="3600"} 1`,
		`inits_total 1`, `accelerator_runs_total 1`, `accelerator_fallbacks_total{cause="provider_died"} 1`,
		`queue_depth 3`, `workers_busy 2`, `workers 4`, `webhooks_total{code="404"} 1`,
		`fetches_total{result="failure",source="down"} 1`, `source_last_success_timestamp_seconds{source="down"} 0`, `source_up{source="down"} 0`,
		`config_reloads_total{result="failure"} 1`, `config_last_reload_successful 0`, `notifications_total{kind="slack",result="success"} 1`,
		`snapshots_total{cause="schedule",result="unchanged"} 1`, `snapshots_total{cause="schedule",result="failure"} 1`,
		`backup_remote_pending 5`, `backup_remote_errors_total 1`,
	)
	m.Reload(nil)
	expect(t, m, `config_last_reload_successful 1`)
	m.DropSource("down")
	if text := scrape(m); strings.Contains(text, `"down"`) || !strings.Contains(text, `"up"`) {
		t.Error("dropping a source should take its series, and no other's")
	}
}

func TestStacksAreReadAtEachScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stacks := []Stack{{ID: "infra/caf\xe9", Status: stack.Failed, Reason: stack.ReasonPlan, Drift: 2, LocalSnapshot: time.Now()}}
		m := New(func() []Stack { return stacks })
		time.Sleep(time.Minute)
		const id = "stack=\"infra/caf\uFFFD\""
		expect(t, m, `stack_status{reason="plan",`+id+`,status="failed"} 1`, `stack_drifted_resources{`+id+`} 2`,
			`snapshot_age_seconds{copy="local",`+id+`} 60`, `stacks{status="failed"} 1`, `stacks{status="blocked"} 0`)
		if strings.Contains(scrape(m), `copy="remote"`) {
			t.Error("a copy that was never made has an age")
		}
		stacks = nil
		if strings.Contains(scrape(m), "infra/caf") {
			t.Error("a stack that is gone has left a series")
		}
	})
}

func TestPromtoolAcceptsTheNames(t *testing.T) {
	text := scrape(busy())
	check := exec.Command(rig.Tool(t, "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(text)
	if said, err := check.CombinedOutput(); err != nil || !strings.Contains(text, "go_goroutines") {
		t.Errorf("%v: %s", err, said)
	}
}
