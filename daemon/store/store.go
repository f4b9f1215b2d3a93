// Package store keeps the daemon's records of stacks, runs and plans in SQLite.
package store

import (
	"crypto/cipher"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // The driver.
)

// migrations lead from one version of the schema to the next. The version is how many have run,
// so a released one is never changed.
func migrations() []string {
	return []string{`
		CREATE TABLE stacks (id TEXT PRIMARY KEY, record TEXT NOT NULL, private BLOB NOT NULL);
		CREATE TABLE plans (stack TEXT PRIMARY KEY, plan BLOB NOT NULL);
		CREATE TABLE runs (
			id TEXT PRIMARY KEY, stack TEXT NOT NULL, started INTEGER NOT NULL, routine INTEGER NOT NULL, run TEXT NOT NULL);
		CREATE INDEX runs_of_stack ON runs (stack, routine, started);
		CREATE INDEX runs_by_time ON runs (started);
		CREATE TABLE marks (name TEXT PRIMARY KEY, time INTEGER NOT NULL);`,
	}
}

// Store is the database of one data directory. It is safe for concurrent use.
type Store struct {
	dir  string
	db   *sql.DB
	seal cipher.AEAD
}

// Open opens the database in dir, making or migrating it if need be.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, "driftless.db")
	// SQLite gives its journal files the mode of the database.
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	// FULL, because an apply starts only once the record of it would survive a power cut.
	options := url.Values{"_pragma": {"journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(8388608)"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{dir: dir, db: db}
	if err = s.migrate(); err == nil {
		err = s.loadKey(filepath.Join(dir, "driftless.key"))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return s, nil
}

func (s *Store) migrate() error {
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	steps := migrations()
	if version > len(steps) {
		return fmt.Errorf("it has schema version %d, and this driftless reads up to %d: run the newer driftless that wrote it", version, len(steps))
	}
	for ; version < len(steps); version++ {
		if err := s.write(func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", steps[version], version+1))
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) write(change func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have done so itself, as on a full disk.
		return err
	}
	return tx.Commit()
}

// collect reads every row of a query.
func collect[T any](rows *sql.Rows, err error, read func(*sql.Rows) (T, error)) ([]T, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := read(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func oneColumn[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
