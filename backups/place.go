package backups

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"driftless/internal/stack"
)

// medium is a folder or a bucket. Keys are slash-separated.
type medium interface {
	// list returns every key. A medium that does not exist is an error, and never empty.
	list(ctx context.Context) ([]string, error)
	open(ctx context.Context, key string) (io.ReadCloser, error)
	// write stores all that fill writes, durably, or nothing.
	write(ctx context.Context, key string, fill func(io.Writer) error) error
	// remove succeeds if the key is gone already.
	remove(ctx context.Context, key string) error
}

// place is a medium with a catalogue of its snapshots, so that one listing answers for every stack.
type place struct {
	medium medium
	// name is its path, or its URL without parameters.
	name string
	// listing admits one listing at a time.
	listing chan struct{}

	mu sync.Mutex
	// stacks holds entries newest first. A slice is replaced, never changed.
	stacks map[stack.ID][]entry
	// meanwhile holds the keys written (true) and removed since the running listing began.
	meanwhile map[string]bool
	// tried is when the last listing ended, took how long it ran, and err how it failed.
	tried time.Time
	took  time.Duration
	err   error
}

func newPlace(m medium, name string) *place {
	return &place{medium: m, name: name, listing: make(chan struct{}, 1), stacks: map[stack.ID][]entry{}}
}

// refresh lists the medium, unless the last listing ended at most maxAge before the call.
func (p *place) refresh(ctx context.Context, maxAge time.Duration) error {
	called := time.Now()
	select {
	case p.listing <- struct{}{}:
		defer func() { <-p.listing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	p.mu.Lock()
	if p.err != nil {
		// A failure stands for a while too, or a thousand stacks would each wait for their own.
		maxAge = min(maxAge, max(p.took, time.Second))
	}
	if called.Sub(p.tried) <= maxAge {
		defer p.mu.Unlock()
		return p.err
	}
	p.meanwhile = map[string]bool{}
	p.mu.Unlock()

	started := time.Now()
	keys, err := p.medium.list(ctx)
	stacks := catalogue(keys)

	p.mu.Lock()
	defer p.mu.Unlock()
	meanwhile := p.meanwhile
	p.meanwhile = nil
	if ctx.Err() != nil {
		return ctx.Err() // That says nothing of the medium.
	}
	p.tried, p.took, p.err = time.Now(), time.Since(started), nil
	if err != nil {
		p.err = fmt.Errorf("list snapshots in %s: %w", p.name, err)
		return p.err
	}
	p.stacks = stacks
	for key, present := range meanwhile {
		p.set(key, present)
	}
	return nil
}

func catalogue(keys []string) map[stack.ID][]entry {
	stacks := map[stack.ID][]entry{}
	for _, key := range keys {
		if e, ok := parseKey(key); ok {
			stacks[e.stack] = append(stacks[e.stack], e)
		}
	}
	for _, entries := range stacks {
		slices.SortFunc(entries, newestFirst)
	}
	return stacks
}

// asked reports whether a listing has ended, well or not.
func (p *place) asked() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.tried.IsZero()
}

// answered reports whether the last listing succeeded.
func (p *place) answered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.tried.IsZero() && p.err == nil
}

func (p *place) entries(id stack.ID) []entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stacks[id]
}

func (p *place) all() map[stack.ID][]entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.stacks)
}

func (p *place) write(ctx context.Context, e entry, fill func(io.Writer) error) error {
	if err := p.medium.write(ctx, e.key, fill); err != nil {
		return fmt.Errorf("write %s: %w", p.path(e), err)
	}
	p.note(e.key, true)
	return nil
}

func (p *place) remove(ctx context.Context, e entry) error {
	if err := p.medium.remove(ctx, e.key); err != nil {
		return fmt.Errorf("remove %s: %w", p.path(e), err)
	}
	p.note(e.key, false)
	return nil
}

// move gives a copy to another stack, byte for byte. A crash leaves it in both places at worst.
func (p *place) move(ctx context.Context, e entry, to stack.ID) error {
	moved := e.as(to, e.encrypted)
	if moved.key == e.key {
		return nil
	}
	source, err := p.medium.open(ctx, e.key)
	if err != nil {
		return fmt.Errorf("move %s: %w", p.path(e), err)
	}
	defer source.Close()
	err = p.write(ctx, moved, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
	if err != nil {
		return err
	}
	return p.remove(ctx, e)
}

func (p *place) path(e entry) string { return p.name + "/" + e.key }

func (p *place) note(key string, present bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.set(key, present)
	if p.meanwhile != nil {
		p.meanwhile[key] = present
	}
}

func (p *place) set(key string, present bool) {
	e, _ := parseKey(key) // Only entries are written and removed.
	entries := slices.DeleteFunc(slices.Clone(p.stacks[e.stack]), func(old entry) bool { return old.key == key })
	if present {
		entries = append(entries, e)
		slices.SortFunc(entries, newestFirst)
	}
	p.stacks[e.stack] = entries
	if len(entries) == 0 {
		delete(p.stacks, e.stack)
	}
}
