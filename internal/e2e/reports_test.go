package e2e

import (
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// PostgreSQL's locks have no ID either.
func TestALockWithoutAnIDIsNotCalledReleased(t *testing.T) {
	t.Parallel()
	server := newHTTPState(t)
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": server.block(), "app/main.tf": newWorld(t).thing("a")})
	server.with(func(s *httpStateContent) { s.lock = `{"Who": "ci"}` })
	refused(t, d, []string{"unlock", "infra/app", "--yes"}, "locked by ci", "no ID")
}

func TestAPausesReasonMakesNoLineOfTheLog(t *testing.T) {
	t.Parallel()
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": ""})
	d.Must("pause", "infra/app", "--reason", "one\ntwo")
	mentions(t, d.Log(), `"pause: one\ntwo"`)
	if strings.Contains(d.Log(), `"msg":"pause`) {
		t.Errorf("the reason is in an entry's message, which a terminal gets as it is:\n%s", d.Log())
	}
}

// Were it the age of the last change, each restart would raise DriftlessBackupsStale for every quiet stack.
func TestASnapshotsAgeOutlastsARestart(t *testing.T) {
	t.Parallel()
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": newWorld(t).thing("a")})
	hourly := rig.ReadFile(t, d.ConfigPath)
	d.Reconfigure(hourly + `backups { schedule = "@every 1s" }`)
	passes := func() float64 { return d.Metric("driftless_snapshots_total", `cause="schedule"`) }
	rig.Eventually(t, "a pass", func() bool { return passes() > 0 })
	since, before := time.Now(), passes()
	rig.Eventually(t, "a whole pass more", func() bool { return passes() >= before+2 })
	d.Stop()
	d.WriteConfig(hourly)
	d.Start()
	if age := d.Metric("driftless_snapshot_age_seconds", `copy="local"`); age == 0 || age > time.Since(since).Seconds() {
		t.Errorf("the snapshot is %.1fs old, though a pass confirmed it in the last %s", age, time.Since(since))
	}
}
