package backups

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"driftless/internal/durable"
	"driftless/internal/stack"
)

// movesFile lists the moves that the bucket has yet to follow.
const movesFile = "moves.json"

type journal struct {
	Format int    `json:"format"`
	Moves  []move `json:"moves"`
}

// move gives one stack's snapshots to another. Later ones are those of a new stack with the old name.
type move struct {
	From   stack.ID  `json:"from"`
	To     stack.ID  `json:"to"`
	Before time.Time `json:"before"`
}

// Rename gives a stack's snapshots to the stack that it has become, beside any of that one's own.
// Those in the bucket count as moved at once, and are moved by Replicate. After a crash, calling it
// again finishes the work.
func (s *Store) Rename(from, to stack.ID) error {
	if from == to {
		return nil
	}
	defer s.lock(min(from, to))()
	defer s.lock(max(from, to))()
	defer s.poke()
	if s.settings.Load().remote != nil {
		before := s.nextTime(from)
		if err := s.changeMoves(func(moves []move) []move { return append(moves, move{From: from, To: to, Before: before}) }); err != nil {
			return err
		}
	}
	for _, e := range s.local.entries(from) {
		if err := s.local.move(context.Background(), e, to); err != nil {
			return err
		}
		s.distrust(e)
	}
	return nil
}

func (s *Store) loadMoves() error {
	path := filepath.Join(s.dir, movesFile)
	saved, err := durable.ReadJSON[journal](path)
	if saved.Format > formatVersion {
		err = errNewerFormat
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("read %s: %w", path, err)
	}
	s.moves.Store(&saved.Moves)
	return nil
}

func (s *Store) changeMoves(change func([]move) []move) error {
	s.movesMu.Lock()
	defer s.movesMu.Unlock()
	moves := change(slices.Clone(*s.moves.Load()))
	if err := durable.WriteJSON(filepath.Join(s.dir, movesFile), journal{Format: formatVersion, Moves: moves}); err != nil {
		return err
	}
	s.moves.Store(&moves)
	return nil
}

// owner is the stack that a copy in the bucket belongs to after the moves.
func owner(e entry, moves []move) stack.ID {
	for _, m := range moves {
		if e.stack == m.From && e.time.Before(m.Before) {
			e.stack = m.To
		}
	}
	return e.stack
}

// remoteStacks is the bucket's catalogue as it will be once the moves are finished.
func (s *Store) remoteStacks(cfg *settings) map[stack.ID][]entry {
	if cfg.remote == nil {
		return nil
	}
	moves, stacks := *s.moves.Load(), cfg.remote.all()
	var moving []entry
	for _, m := range moves {
		moving = append(moving, stacks[m.From]...)
		delete(stacks, m.From)
	}
	for _, e := range moving {
		e.stack = owner(e, moves)
		stacks[e.stack] = union(stacks[e.stack], []entry{e})
	}
	return stacks
}

// remoteEntries is one stack's part of remoteStacks.
func (s *Store) remoteEntries(cfg *settings, id stack.ID) []entry {
	if cfg.remote != nil && len(*s.moves.Load()) == 0 {
		return cfg.remote.entries(id)
	}
	return s.remoteStacks(cfg)[id]
}

func (s *Store) finishMoves(ctx context.Context, cfg *settings) error {
	// One move at a time, in order, and struck off when done: a crash then repeats only the one it cut short.
	for _, m := range *s.moves.Load() {
		for _, e := range cfg.remote.entries(m.From) {
			if err := cfg.remote.move(ctx, e, owner(e, []move{m})); err != nil {
				return err
			}
		}
		if err := s.changeMoves(func(moves []move) []move { return moves[1:] }); err != nil {
			return err
		}
	}
	return nil
}
