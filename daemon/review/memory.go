package review

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/sources/forge"
)

const formatVersion = 1

// told is what one repository's forge has been told.
type told struct {
	Format     int    `json:"format"`
	Repository string `json:"repository"`
	// Statuses holds each stack's last status, and Heads each open pull request's last previewed commit.
	Statuses map[stack.ID]forge.Status `json:"statuses"`
	Heads    map[int64]string          `json:"heads"`
}

// memory keeps told in a file.
type memory struct {
	path string

	mu    sync.Mutex
	told  told
	dirty bool
}

// loadMemory starts afresh if the file is missing, damaged or about another repository: the worst
// that comes of it is that the forge is told the same again.
func loadMemory(path, repository string) (*memory, error) {
	m := &memory{path: path, told: told{Format: formatVersion, Repository: repository, Statuses: map[stack.ID]forge.Status{}, Heads: map[int64]string{}}}
	saved, err := durable.ReadJSON[told](path)
	switch {
	case saved.Format > formatVersion:
		return nil, fmt.Errorf("%s was written by a newer driftless; upgrade, or delete it", path)
	case errors.Is(err, os.ErrPermission):
		return nil, err
	case err == nil && saved.Repository == repository:
		maps.Copy(m.told.Statuses, saved.Statuses)
		maps.Copy(m.told.Heads, saved.Heads)
	}
	return m, nil
}

func (m *memory) statuses() map[stack.ID]forge.Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.told.Statuses)
}

func (m *memory) heads() map[int64]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.told.Heads)
}

func (m *memory) change(edit func(told)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(m.told)
	m.dirty = true
}

func (m *memory) save() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.dirty {
		return nil
	}
	err := durable.WriteJSON(m.path, m.told)
	m.dirty = err != nil
	return err
}
