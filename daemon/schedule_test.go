package daemon

import (
	"fmt"
	"testing"
	"time"

	"driftless/internal/stack"
)

func TestChecksAreSpreadOutEvenAfterDowntime(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, drift := range []stack.Drift{{Every: 10 * time.Minute}, {Every: 24 * time.Hour}, {Schedule: "0 3 * * *"}} {
		perMinute := map[time.Duration]int{}
		for i := range 1000 {
			wait := nextCheck(stack.ID(fmt.Sprint("infra/s", i)), drift, now.AddDate(0, 0, -7), now).Sub(now)
			if perMinute[wait.Truncate(time.Minute)]++; wait <= 0 || wait > catchUp {
				t.Fatalf("%+v: an overdue check waits %s", drift, wait)
			}
		}
		for minute, checks := range perMinute {
			if checks > 150 {
				t.Errorf("%+v: %d of 1,000 checks fall in minute %s", drift, checks, minute)
			}
		}
	}
}

func TestChecksKeepTheirTimes(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	hourly := stack.Drift{Every: time.Hour}
	first := nextCheck("infra/a", hourly, now, now)
	if justBefore := first.Add(-time.Minute); !nextCheck("infra/a", hourly, justBefore, justBefore).Equal(first.Add(time.Hour)) {
		t.Error("a stack is checked a minute after it was planned")
	}
	if gap := nextCheck("infra/a", hourly, first, first).Sub(first); gap != time.Hour {
		t.Errorf("hourly checks are %s apart", gap)
	}
	if got := nextCheck("infra/a", stack.Drift{Schedule: "CRON_TZ=Europe/Paris 0 3 * * *"}, now, now); !got.Equal(now.Add(2 * time.Hour)) {
		t.Errorf("three in Paris is %s", got)
	}
	if got := nextCheck("infra/a", stack.Drift{}, now, now); !got.IsZero() {
		t.Errorf("checks that are off come at %s", got)
	}
}

func TestWorkersFitTheMachine(t *testing.T) {
	for _, c := range []struct {
		cpus   int
		memory uint64
		want   int
	}{{2, 24 << 30, 4}, {64, 4 << 30, 3}, {8, 512 << 20, 1}, {2, 0, 1}} {
		if got := workersFor(c.cpus, c.memory); got != c.want {
			t.Errorf("%+v gives %d workers", c, got)
		}
	}
}
