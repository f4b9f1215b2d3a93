// Package schedule reads cron expressions and says when apply windows are open.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // An image may have no time zone files.

	"github.com/robfig/cron/v3"

	"driftless/internal/stack"
)

// Parse reads five cron fields, a word such as "@daily", or "@every 90m". Times are UTC unless
// the expression starts with CRON_TZ=ZONE or TZ=ZONE.
func Parse(expr string) (cron.Schedule, error) {
	fields := strings.Fields(expr)
	zone := "CRON_TZ=UTC"
	if len(fields) > 0 && (strings.HasPrefix(fields[0], "CRON_TZ=") || strings.HasPrefix(fields[0], "TZ=")) {
		zone, fields = fields[0], fields[1:]
	}
	switch {
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	case len(fields) == 0 || !strings.HasPrefix(fields[0], "@"):
		return nil, errors.New(`a schedule has five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5"`)
	}
	parsed, err := cron.ParseStandard(zone + " " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("not a cron schedule: %w", err)
	}
	if delay, ok := parsed.(cron.ConstantDelaySchedule); ok {
		// The library rounds any shorter span, a negative one too, up to a second.
		if span, _ := time.ParseDuration(fields[1]); span < time.Second {
			return nil, errors.New("@every takes a duration of at least 1s")
		}
		return every(delay.Delay), nil
	}
	if parsed.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("the schedule names a day that never comes")
	}
	return parsed, nil
}

// every fires on multiples of its span, so that a reload or a restart does not put it off.
type every time.Duration

func (e every) Next(after time.Time) time.Time {
	return after.Truncate(time.Duration(e)).Add(time.Duration(e))
}

// sundayAsZero rewrites the weekdays that end on 7 or on "sun", which cron takes and the library refuses.
func sundayAsZero(field string) string {
	items := strings.Split(strings.ToLower(field), ",")
	for i, item := range items {
		span, stepText, stepped := strings.Cut(item, "/")
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		if err != nil {
			first = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, from)
		}
		step := 1
		if stepped {
			step, _ = strconv.Atoi(stepText) // The library reports a bad step.
		}
		endsOnSunday := item == "7" || to == "7" || (to == "sun" && first > 0)
		if !endsOnSunday || first < 0 || first > 7 || step < 1 {
			continue
		}
		var days []string
		for day := first; day <= 7; day += min(step, 8) {
			days = append(days, strconv.Itoa(day%7))
		}
		items[i] = strings.Join(days, ",")
	}
	return strings.Join(items, ",")
}

// Open reports whether one of the windows is open now and, if none is, when the next one opens.
// With no windows it is always open. A window that does not parse never opens.
func Open(windows []stack.Window, now time.Time) (open bool, next time.Time) {
	for _, window := range windows {
		starts, err := Parse(window.Schedule)
		if err != nil {
			continue
		}
		start := starts.Next(now.Add(-window.Duration))
		switch {
		case start.IsZero():
		case !start.After(now):
			return true, time.Time{}
		case next.IsZero() || start.Before(next):
			next = start
		}
	}
	return len(windows) == 0, next
}
