package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"driftless/internal/stack"
)

// How many of a stack's runs are kept. Checks that changed nothing are counted apart, so that they
// never push an apply out of the history.
const (
	keepRoutine = 20
	keepOthers  = 200
	// keepDropped is how long the runs of a stack that was dropped are kept.
	keepDropped = 90 * 24 * time.Hour
)

func putRun(tx *sql.Tx, run stack.Run) (expired []stack.RunID, err error) {
	text, err := json.Marshal(run)
	if err != nil {
		return nil, err
	}
	unasked := run.Trigger == stack.TriggerDrift || run.Trigger == stack.TriggerRetry
	routine, keep := false, keepOthers
	if run.Result == stack.ResultNoChanges || unasked && !run.Applied && run.Result != stack.ResultRunning {
		routine, keep = true, keepRoutine
	}
	if _, err := tx.Exec("REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", run.ID, run.Stack, run.Started.UnixNano(), routine, string(text)); err != nil {
		return nil, err
	}
	rows, err := tx.Query(`DELETE FROM runs WHERE id IN
		(SELECT id FROM runs WHERE stack = ? AND routine = ? ORDER BY started DESC LIMIT -1 OFFSET ?) RETURNING id`, run.Stack, routine, keep)
	return collect(rows, err, oneColumn[stack.RunID])
}

// Runs returns the newest runs of the stacks that match the patterns, or of all.
func (s *Store) Runs(patterns []string, limit int) ([]stack.Run, error) {
	query, args := "SELECT stack, run FROM runs ORDER BY started DESC LIMIT ?", []any{limit}
	if len(patterns) > 0 {
		ids, err := s.stacksWithRuns(patterns)
		if err != nil {
			return nil, err
		}
		list, _ := json.Marshal(ids) // Strings always marshal.
		query = "SELECT stack, run FROM runs WHERE stack IN (SELECT value FROM json_each(?2)) ORDER BY started DESC LIMIT ?1"
		args = append(args, string(list))
	}
	rows, err := s.db.Query(query, args...)
	return collect(rows, err, func(rows *sql.Rows) (run stack.Run, err error) {
		var id stack.ID
		var text sql.RawBytes
		if err = rows.Scan(&id, &text); err == nil {
			err = json.Unmarshal(text, &run)
		}
		run.Stack = id // A stack that moved has taken its runs along.
		return run, err
	})
}

// stacksWithRuns returns at least the stacks that match the patterns and have runs. Only a glob
// makes it look through them all.
func (s *Store) stacksWithRuns(patterns []string) ([]string, error) {
	if !slices.ContainsFunc(patterns, func(pattern string) bool { return stack.ID(pattern).Pattern() != pattern }) {
		return patterns, nil
	}
	rows, err := s.db.Query("SELECT DISTINCT stack FROM runs")
	known, err := collect(rows, err, oneColumn[string])
	return slices.DeleteFunc(known, func(id string) bool { return !stack.ID(id).MatchesAny(patterns) }), err
}

// ExpireRuns removes the old runs of stacks that were dropped, and returns them.
func (s *Store) ExpireRuns(now time.Time) ([]stack.RunID, error) {
	rows, err := s.db.Query("DELETE FROM runs WHERE started < ? AND stack NOT IN (SELECT id FROM stacks) RETURNING id", now.Add(-keepDropped).UnixNano())
	return collect(rows, err, oneColumn[stack.RunID])
}
