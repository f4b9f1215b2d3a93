package web

import (
	"context"
	"time"
)

// refreshHeader marks the request of an open page that has heard of a change.
const refreshHeader = "Driftless-Refresh"

// pacer keeps open pages from slowing the daemon down. However many there are, their refreshes
// take turns and get about a fifth of one core; a page that a person asks for never waits for it.
type pacer struct{ turn chan struct{} }

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

// run does the work in its turn, unless ctx ends first.
func (p *pacer) run(ctx context.Context, work func()) (ran bool) {
	const rest, longestRest = 4, 2 * time.Second
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	started := time.Now()
	defer func() { time.AfterFunc(min(rest*time.Since(started), longestRest), func() { <-p.turn }) }()
	work()
	return true
}
