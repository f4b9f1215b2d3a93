package daemon

import (
	"hash/fnv"
	"time"

	"driftless/daemon/store"
	"driftless/internal/schedule"
	"driftless/internal/stack"
)

// reconsider works out what a stack is wanted to be, after a change to something that this depends on.
func (d *Daemon) reconsider(e *entry, trigger stack.Trigger) {
	e.wanted = d.target(e).Wanted(d.config(), e.Tracking.Presence)
	d.schedule(e, trigger)
}

// schedule queues a stack's next run if it is due, with the given trigger, and else sets its timer.
// All that is due follows from the record, so a restart loses nothing and repeats nothing.
func (d *Daemon) schedule(e *entry, trigger stack.Trigger) {
	e.stopTimer()
	l, now := &e.Ledger, time.Now()
	if e.Tracking.Presence == store.Removed {
		trigger = stack.TriggerRemoval
	}
	switch {
	case e.turn != nil:
		// The end of its turn calls again, and would not know what asked for the run.
		if e.turn.wanted != e.wanted {
			d.enqueue(e, &job{priority: urgent, trigger: trigger})
		}
	case l.Applying != nil:
		d.enqueue(e, &job{priority: urgent, trigger: stack.TriggerRetry})
	case e.paused():
		d.setTimer(e, e.Tracking.Pause.Until, stack.TriggerDrift)
	case !e.runnable():
	case e.wanted != l.Wanted:
		d.enqueue(e, &job{priority: urgent, trigger: trigger})
	case l.Reason == stack.ReasonDependency && d.obstacle(e) == "":
		d.enqueue(e, &job{priority: urgent, trigger: stack.TriggerUpstream})
	case !l.RetryAt.IsZero() && !l.RetryAt.After(now) && l.Failures <= 1:
		d.enqueue(e, &job{priority: requested, trigger: stack.TriggerRetry})
	case l.Status == stack.Failed || l.Status == stack.Waiting:
		d.setTimer(e, l.RetryAt, stack.TriggerRetry)
	default:
		if next := nextCheck(e.ID, e.Tracking.Spec.Drift, l.Checked, now); l.RetryAt.IsZero() || !next.IsZero() && next.Before(l.RetryAt) {
			d.setTimer(e, next, stack.TriggerDrift)
		} else {
			d.setTimer(e, l.RetryAt, stack.TriggerRetry)
		}
	}
}

// setTimer queues a background run at a time, unless that is zero.
func (d *Daemon) setTimer(e *entry, at time.Time, trigger stack.Trigger) {
	if at.IsZero() || d.serving == nil || d.stopping || e.gone {
		return
	}
	e.nextCheck = at.UTC()
	var timer *time.Timer
	timer = time.AfterFunc(time.Until(at), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if e.timer != timer {
			return
		}
		d.enqueue(e, &job{priority: background, trigger: trigger})
		if e.job == nil { // The wall clock lags behind the timer's, and a pause is not over yet.
			d.schedule(e, trigger)
		}
		d.dispatch()
	})
	e.timer = timer
}

func (e *entry) stopTimer() {
	if e.timer != nil {
		e.timer.Stop()
	}
	e.timer, e.nextCheck = nil, time.Time{}
}

// catchUp is the span over which checks that were missed while the daemon was down are spread.
const catchUp = 10 * time.Minute

// nextCheck is the time of a stack's next drift check, or zero if it has none. Each stack has its
// own place in the interval, fixed by its ID, so checks stay spread out however the daemon restarts.
func nextCheck(id stack.ID, drift stack.Drift, checked, now time.Time) time.Time {
	// A stack that a push or a person has just had planned skips a place that comes too soon.
	rested := checked.Add(drift.Every / 2)
	next := func(after time.Time) time.Time {
		if after.Before(rested) {
			after = rested
		}
		return slotAfter(id, drift.Every, after)
	}
	if drift.Schedule != "" {
		times, err := schedule.Parse(drift.Schedule)
		if err != nil { // The manifest's parser has refused it.
			return time.Time{}
		}
		next = times.Next
	} else if drift.Every <= 0 {
		return time.Time{}
	}
	upcoming := next(now)
	if soon := slotAfter(id, catchUp, now); !checked.IsZero() && next(checked).Before(now) && soon.Before(upcoming) {
		return soon
	}
	return upcoming
}

func slotAfter(id stack.ID, every time.Duration, after time.Time) time.Time {
	hash := fnv.New64a()
	hash.Write([]byte(id.Slug()))
	phase := time.Duration(hash.Sum64() % uint64(every))
	return after.Add(-phase).Truncate(every).Add(every + phase)
}

// wakeOthers looks again at the stacks that may have been waiting for e.
func (d *Daemon) wakeOthers(e *entry) {
	for _, dependent := range d.dependents[e.ID] {
		d.reconsider(dependent, stack.TriggerUpstream)
	}
	for _, other := range d.departed {
		if other.Ledger.Reason == stack.ReasonDependency && other.turn == nil && other.job == nil {
			d.schedule(other, stack.TriggerRemoval)
		}
	}
}

// wakeClaimants plans again the stacks that would take or share the state of one that has left or moved.
func (d *Daemon) wakeClaimants(id stack.ID) {
	for _, e := range d.entries {
		if e.Ledger.Awaits == id {
			d.enqueue(e, &job{priority: urgent, trigger: stack.TriggerUpstream})
		}
	}
}
