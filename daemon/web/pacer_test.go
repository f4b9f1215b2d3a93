package web

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHundredPagesGetAFifthOfOneCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const span, cost = 10 * time.Second, 10 * time.Millisecond
		ctx, cancel := context.WithTimeout(t.Context(), span)
		defer cancel()
		var (
			pages     sync.WaitGroup
			refreshes atomic.Int64
		)
		p := newPacer()
		for range 100 {
			pages.Go(func() {
				for ctx.Err() == nil && p.run(ctx, func() { time.Sleep(cost) }) {
					refreshes.Add(1)
				}
			})
		}
		pages.Wait()
		if share := float64(refreshes.Load()) * cost.Seconds() / span.Seconds(); share < 0.19 || share > 0.21 {
			t.Errorf("refreshing took %.0f%% of the time", 100*share)
		}
	})
}
