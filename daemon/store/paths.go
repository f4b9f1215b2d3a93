package store

import (
	"path/filepath"

	"driftless/planner/backend"
)

// withLocalState returns the ledger with the path of its local state rewritten. A path inside the
// data directory is stored relative to it, so that the directory can move.
func (l Ledger) withLocalState(rewrite func(path string) string) Ledger {
	if l.LocalState == "" {
		return l
	}
	was := backend.LocalLocation(l.LocalState)
	l.LocalState = rewrite(l.LocalState)
	now := backend.LocalLocation(l.LocalState)
	if l.Memory.Location == was {
		l.Memory.Location = now
	}
	if l.Applying != nil && l.Applying.Passed.Location == was {
		l.Applying = new(*l.Applying)
		l.Applying.Passed.Location = now
	}
	return l
}

func (s *Store) relative(path string) string {
	if inside, err := filepath.Rel(s.dir, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

func (s *Store) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}
