package wake

import (
	"context"
	"time"
)

// firstPause follows a first failure. No Send cuts it short, so what is down is not asked again for every one.
const firstPause = time.Second

// Repeat calls work now and after each Send, until ctx ends. Work that fails is also tried again by
// itself, after a pause that doubles up to longest.
func (s Signal) Repeat(ctx context.Context, longest time.Duration, work func() error) {
	for pause := firstPause; ctx.Err() == nil; {
		var retry <-chan time.Time
		if work() == nil {
			pause = firstPause
		} else {
			retry, pause = time.After(pause), min(2*pause, longest)
			Sleep(ctx, firstPause)
		}
		select {
		case <-ctx.Done():
		case <-retry:
		case <-s:
		}
	}
}

// Sleep returns after the span, or sooner if ctx ends.
func Sleep(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}
