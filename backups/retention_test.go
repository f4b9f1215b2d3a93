package backups

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func entryAt(at time.Time, cause stack.SnapshotCause, lineage string, resources int) entry {
	return entryOf(stack.Snapshot{Stack: db, ID: newID(at), Time: at, Cause: cause, Lineage: lineage, Resources: resources})
}

func TestRetentionByNumbers(t *testing.T) {
	var entries []entry
	for i := range 200 {
		entries = append(entries, entryAt(time.Date(2026, 3, 2, 18-12*i, 0, 0, 0, time.UTC), stack.CauseSchedule, "one", 1))
	}
	var got []string
	for _, e := range without(entries, Keep{Last: 2, Daily: 3, Monthly: 3}.expired(entries)) {
		got = append(got, e.time.Format("Jan 2 15h"))
	}
	if want := []string{"Mar 2 18h", "Mar 2 06h", "Mar 1 18h", "Feb 28 18h", "Jan 31 18h"}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func TestSuspectStateDisplacesNoGoodOne(t *testing.T) {
	s := open(t, t.TempDir(), Config{Keep: Keep{Last: 1}})
	good := save(t, s, db, 5)
	mustStore(t, s, stack.Snapshot{Stack: db, Cause: stack.CauseSuspect}, stateText("one", 2, 1))
	prune(t, s)
	if known, _, err := s.Known(t.Context(), db); err != nil || known.ID != good.ID || len(known.Protected) != 1 {
		t.Errorf("the newest is %+v, %v", known, err)
	}
	// Once a person accepts it, the same state is stored as the stack's own.
	mustStore(t, s, stack.Snapshot{Stack: db, Cause: stack.CauseAccepted}, stateText("one", 2, 1))
}

func TestRetentionProperties(t *testing.T) {
	rig.Property(t, func(t *rapid.T) {
		small := rapid.IntRange(0, 3)
		keep := Keep{Last: small.Draw(t, "last"), Daily: small.Draw(t, "daily"), Monthly: small.Draw(t, "monthly")}
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		var all, running []entry
		for range rapid.IntRange(1, 60).Draw(t, "count") {
			at = at.Add(time.Duration(rapid.IntRange(1, 400).Draw(t, "hours")) * time.Hour)
			cause := rapid.SampledFrom([]stack.SnapshotCause{stack.CauseSchedule, stack.CauseUnsaved}).Draw(t, "cause")
			e := entryAt(at, cause, rapid.StringMatching("[ab]").Draw(t, "lineage"), small.Draw(t, "resources"))
			all, running = slices.Insert(all, 0, e), slices.Insert(running, 0, e)
			running = without(running, keep.expired(running))
		}
		kept := without(all, keep.expired(all))
		for what, needed := range map[string]func(entry) bool{
			"the newest":                        func(entry) bool { return true },
			"the last with resources":           func(e entry) bool { return e.resources > 0 },
			"the first lineage's last of those": func(e entry) bool { return e.resources > 0 && e.lineage == all[len(all)-1].lineage },
			"the newest unsaved":                func(e entry) bool { return e.cause == stack.CauseUnsaved },
		} {
			if i := slices.IndexFunc(all, needed); i >= 0 && !slices.Contains(kept, all[i]) {
				t.Fatalf("%s was dropped", what)
			}
		}
		if !slices.Equal(kept, running) {
			t.Fatalf("pruning after each save keeps %d, and pruning once %d", len(running), len(kept))
		}
		if limit := max(keep.Last, 1) + keep.Daily + keep.Monthly + 3; keep != (Keep{}) && len(kept) > limit {
			t.Fatalf("%d are kept, over %d", len(kept), limit)
		}
		// What a place that holds only some drops, it would drop too if it held all.
		some := slices.DeleteFunc(slices.Clone(all), func(entry) bool { return rapid.Bool().Draw(t, "absent") })
		if lost := without(keep.expired(some), keep.expired(all)); len(lost) > 0 {
			t.Fatalf("a partial listing drops %v", lost)
		}
	})
}
