package schedule_test

import (
	"testing"
	"time"

	"driftless/internal/schedule"
	"driftless/internal/stack"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	when, err := time.Parse(time.DateTime, text)
	if err != nil && text != "" {
		t.Fatal(err)
	}
	return when
}

func TestNext(t *testing.T) {
	saturday := at(t, "2026-01-03 12:07:00").In(time.FixedZone("elsewhere", 5*3600))
	for expr, want := range map[string]string{
		"0 9 * * 7":                        "2026-01-04 09:00:00",
		"0 9 * * 5-7":                      "2026-01-04 09:00:00",
		"0 9 * * 1-7/2":                    "2026-01-04 09:00:00",
		"0 9 * * 2-7/2":                    "2026-01-06 09:00:00",
		"0 9 * * MON-SUN":                  "2026-01-04 09:00:00",
		"0 9 * * 3,7":                      "2026-01-04 09:00:00",
		" 0\t9 * * 1-5 ":                   "2026-01-05 09:00:00",
		"CRON_TZ=Europe/Paris 0 9 * * 1-5": "2026-01-05 08:00:00",
		"TZ=Asia/Tokyo @daily":             "2026-01-03 15:00:00",
		"0 0 29 2 *":                       "2028-02-29 00:00:00",
		"@every 10m":                       "2026-01-03 12:10:00",
	} {
		parsed, err := schedule.Parse(expr)
		if err != nil {
			t.Errorf("%q: %v", expr, err)
		} else if got := parsed.Next(saturday); !got.Equal(at(t, want)) {
			t.Errorf("%q: got %s, want %s", expr, got.UTC(), want)
		}
	}
}

func faulty() []string {
	return []string{
		"", "TZ=UTC", "CRON_TZ=", "TZ=Nowhere/City 0 9 * * *", "* * * *", "* * * * * *", "60 * * * *", "0 0 30 2 *",
		"0 9 * * 8", "0 9 * * 1-7/0", "0 9 * * x-7", "@every", "@every -1h", "@every 1ms", "@sometimes", "TZ=UTC TZ=UTC",
	}
}

func TestFaultsAreErrors(t *testing.T) {
	for _, expr := range faulty() {
		if _, err := schedule.Parse(expr); err == nil {
			t.Errorf("%q was accepted", expr)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, expr := range append(faulty(), "0 9 * * 1-7/9223372036854775807", "@hourly") {
		f.Add(expr)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		now := time.Unix(0, 0)
		if parsed, err := schedule.Parse(expr); err == nil && !parsed.Next(now).After(now) {
			t.Errorf("%q never fires", expr)
		}
	})
}

func TestOpen(t *testing.T) {
	windows := []stack.Window{{Schedule: "0 9 * * 1-5", Duration: 8 * time.Hour}, {Schedule: "0 23 * * 6", Duration: 2 * time.Hour}}
	for now, opens := range map[string]string{
		"2026-01-05 08:59:59": "2026-01-05 09:00:00",
		"2026-01-05 09:00:00": "",
		"2026-01-05 16:59:59": "",
		"2026-01-05 17:00:00": "2026-01-06 09:00:00",
		"2026-01-03 12:00:00": "2026-01-03 23:00:00",
		"2026-01-04 00:30:00": "",
	} {
		if open, next := schedule.Open(windows, at(t, now)); open != (opens == "") || !next.Equal(at(t, opens)) {
			t.Errorf("at %s: open %t, next %s; want next %q", now, open, next, opens)
		}
	}
	if open, _ := schedule.Open(nil, time.Now()); !open {
		t.Error("with no windows it is closed")
	}
	if open, _ := schedule.Open([]stack.Window{{Schedule: "?", Duration: time.Hour}}, time.Now()); open {
		t.Error("a broken window is open")
	}
}
