package store

import (
	"fmt"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestChecksNeverPushAppliesOutOfTheHistory(t *testing.T) {
	s, err := Open(t.TempDir())
	rig.Check(t, err)
	defer s.Close()
	start, expired := time.Now(), 0
	for i := range 2 * keepRoutine {
		run := stack.Run{ID: stack.RunID(fmt.Sprint(i)), Stack: "infra/it's", Trigger: stack.TriggerDrift, Result: stack.ResultNoChanges, Started: start.Add(time.Duration(i))}
		if i == 0 {
			run.Result, run.Applied = stack.ResultApplied, true
		}
		gone, err := s.Commit(Change{Run: &run})
		rig.Check(t, err)
		expired += len(gone)
	}
	runs, err := s.Runs([]string{"infra/*"}, 1000)
	if err != nil || len(runs) != keepRoutine+1 || !runs[keepRoutine].Applied || expired != keepRoutine-1 {
		t.Fatalf("%d runs are left and %d expired: %v", len(runs), expired, err)
	}
	if others, err := s.Runs([]string{"other/*"}, 1000); err != nil || len(others) > 0 {
		t.Fatalf("another source has the runs %v: %v", others, err)
	}
	if gone, err := s.ExpireRuns(start.Add(keepDropped + time.Hour)); err != nil || len(gone) != len(runs) {
		t.Fatalf("%d runs of a dropped stack expired: %v", len(gone), err)
	}
}
