package notify

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"driftless/internal/durable"
	"driftless/internal/wake"
)

const (
	formatVersion = 1
	// maxQueued and maxAge bound what waits for one receiver.
	maxQueued = 2000
	maxAge    = 72 * time.Hour
	// maxStoredText bounds an event's message and subject.
	maxStoredText = 4000
)

// letter is an event as it is stored.
type letter struct {
	Format int   `json:"format"`
	Event  Event `json:"event"`
}

// queue is one receiver's events, a numbered file each.
type queue struct {
	dir    string
	pushed wake.Signal

	mu      sync.Mutex
	numbers []uint64
	last    uint64
}

func openQueue(dir string) (*queue, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	q := &queue{dir: dir, pushed: wake.New()}
	for _, file := range files { // They are sorted by name, and so by number.
		if number, err := strconv.ParseUint(strings.TrimSuffix(file.Name(), ".json"), 10, 64); err == nil {
			q.numbers, q.last = append(q.numbers, number), number
		}
	}
	return q, nil
}

func (q *queue) path(number uint64) string {
	return filepath.Join(q.dir, fmt.Sprintf("%016d.json", number))
}

// push adds an event. An error means that it, or the oldest to make room for it, was lost.
func (q *queue) push(event Event) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.last++
	if err := durable.WriteJSON(q.path(q.last), letter{Format: formatVersion, Event: event}); err != nil {
		return fmt.Errorf("a notification was lost: %w", err)
	}
	q.numbers = append(q.numbers, q.last)
	q.pushed.Send()
	if len(q.numbers) <= maxQueued {
		return nil
	}
	q.discard(q.numbers[0])
	return fmt.Errorf("the oldest notification was dropped, for %d are waiting", maxQueued)
}

// oldest returns the numbers of up to limit events.
func (q *queue) oldest(limit int) []uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.numbers[:min(limit, len(q.numbers))])
}

// read fails for an event that is not to be delivered.
func (q *queue) read(number uint64) (Event, error) {
	stored, err := durable.ReadJSON[letter](q.path(number))
	switch {
	case err != nil:
		return Event{}, fmt.Errorf("%s cannot be read: %w", q.path(number), err)
	case stored.Format != formatVersion:
		return Event{}, fmt.Errorf("%s has format %d, and only %d is known", q.path(number), stored.Format, formatVersion)
	case time.Since(stored.Event.Time) > maxAge:
		return Event{}, fmt.Errorf("it could not be delivered within %.0f hours", maxAge.Hours())
	}
	return stored.Event, nil
}

func (q *queue) remove(numbers ...uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, number := range numbers {
		q.discard(number)
	}
}

func (q *queue) discard(number uint64) {
	_ = os.Remove(q.path(number)) // At worst, it is delivered again after a restart.
	q.numbers = slices.DeleteFunc(q.numbers, func(n uint64) bool { return n == number })
}
