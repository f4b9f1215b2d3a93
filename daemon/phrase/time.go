package phrase

import (
	"fmt"
	"time"

	"driftless/internal/stack"
)

// Ago places a time against now, roughly: "3m ago", "in 2h", or "never" for the zero time.
func Ago(at, now time.Time) string {
	switch past := now.Sub(at); {
	case at.IsZero():
		return "never"
	case past.Abs() < time.Second:
		return "just now"
	case past < 0:
		return "in " + rough(-past)
	default:
		return rough(past) + " ago"
	}
}

func rough(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

// Took is how long a run lasted, or "" if it has not ended.
func Took(run stack.Run) string {
	if run.Finished.IsZero() {
		return ""
	}
	took := run.Finished.Sub(run.Started)
	if took < 10*time.Second {
		return fmt.Sprintf("%.1fs", took.Seconds())
	}
	return took.Round(time.Second).String()
}
