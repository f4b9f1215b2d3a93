package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"driftless/internal/stack"
)

// Records returns every stack's record.
func (s *Store) Records() ([]Record, error) {
	rows, err := s.db.Query("SELECT record, private FROM stacks")
	return collect(rows, err, func(rows *sql.Rows) (r Record, err error) {
		var record, private sql.RawBytes
		if err := rows.Scan(&record, &private); err != nil {
			return r, err
		}
		if err := json.Unmarshal(record, &r); err != nil {
			return r, err
		}
		r.Ledger = r.Ledger.withLocalState(s.absolute)
		err = unseal(s, private, &r.Ledger.Private)
		return r, err
	})
}

// Change is a set of writes that happen together or not at all.
type Change struct {
	Records []Record
	Run     *stack.Run
	Plan    *stack.Plan
	// Commands are runs that took no turn, such as a pause.
	Commands []stack.Run
	// Drop names a stack to forget. Its runs go to Heir, or else stay until they are old.
	Drop, Heir stack.ID
}

// Commit makes a change durable. It returns the runs that it pushed out of the history.
func (s *Store) Commit(c Change) (expired []stack.RunID, err error) {
	err = s.write(func(tx *sql.Tx) error {
		for _, record := range c.Records {
			if err := s.putRecord(tx, record); err != nil {
				return err
			}
		}
		if c.Plan != nil {
			if err := s.putPlan(tx, c.Plan); err != nil {
				return err
			}
		}
		runs := c.Commands
		if c.Run != nil {
			runs = append(slices.Clip(runs), *c.Run)
		}
		for _, run := range runs {
			old, err := putRun(tx, run)
			if err != nil {
				return err
			}
			expired = append(expired, old...)
		}
		return drop(tx, c.Drop, c.Heir)
	})
	return expired, err
}

func (s *Store) putRecord(tx *sql.Tx, r Record) error {
	r.Ledger = r.Ledger.withLocalState(s.relative)
	record, err := json.Marshal(r)
	if err != nil {
		return err
	}
	private, err := seal(s, r.Ledger.Private)
	if err == nil {
		_, err = tx.Exec("REPLACE INTO stacks VALUES (?, ?, ?)", r.ID, string(record), private)
	}
	return err
}

func (s *Store) putPlan(tx *sql.Tx, plan *stack.Plan) error {
	sealed, err := seal(s, plan)
	if err == nil {
		_, err = tx.Exec("REPLACE INTO plans VALUES (?, ?)", plan.Stack, sealed)
	}
	return err
}

func drop(tx *sql.Tx, id, heir stack.ID) error {
	if id == "" {
		return nil
	}
	if heir != "" {
		if _, err := tx.Exec("UPDATE runs SET stack = ? WHERE stack = ?", heir, id); err != nil {
			return err
		}
	}
	if _, err := tx.Exec("DELETE FROM plans WHERE stack = ?", id); err != nil {
		return err
	}
	_, err := tx.Exec("DELETE FROM stacks WHERE id = ?", id)
	return err
}

// Plan returns the last plan of a stack that had changes.
func (s *Store) Plan(id stack.ID) (plan stack.Plan, found bool, err error) {
	var sealed []byte
	if err = s.db.QueryRow("SELECT plan FROM plans WHERE stack = ?", id).Scan(&sealed); errors.Is(err, sql.ErrNoRows) {
		return plan, false, nil
	}
	if err == nil {
		err = unseal(s, sealed, &plan)
	}
	return plan, err == nil, err
}

// Mark names something that the daemon does now and then.
type Mark string

// SnapshotPass is the scheduled pass over every stack's state.
const SnapshotPass Mark = "snapshot_pass"

// Last returns when something was last done, or the zero time.
func (s *Store) Last(mark Mark) (time.Time, error) {
	var nanos int64
	err := s.db.QueryRow("SELECT time FROM marks WHERE name = ?", mark).Scan(&nanos)
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, nil
	}
	return time.Unix(0, nanos), err
}

// Did records that something was done.
func (s *Store) Did(mark Mark, at time.Time) error {
	_, err := s.db.Exec("REPLACE INTO marks VALUES (?, ?)", mark, at.UnixNano())
	return err
}
