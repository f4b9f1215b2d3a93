package web

import (
	"time"

	"golang.org/x/sync/singleflight"
)

// pacer keeps open pages from slowing the daemon down. However many there are, their refreshes take
// turns and get about a twentieth of one core, and those that wait for the same view share one drawing.
type pacer struct {
	turn    chan struct{}
	waiting singleflight.Group
}

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

// share returns a drawing of the view that was begun after the call.
func (p *pacer) share(view string, draw func() rendered) rendered {
	const rest, shortestRest, longestRest = 19, 50 * time.Millisecond, 2 * time.Second
	page, _, _ := p.waiting.Do(view, func() (any, error) {
		p.turn <- struct{}{}
		p.waiting.Forget(view)
		began := time.Now()
		defer func() {
			time.AfterFunc(min(max(rest*time.Since(began), shortestRest), longestRest), func() { <-p.turn })
		}()
		return draw(), nil
	})
	return page.(rendered)
}
