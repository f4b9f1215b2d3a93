package web

import (
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHundredPagesGetATwentiethOfOneCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = 10 * time.Millisecond
		var pages sync.WaitGroup
		p, start := newPacer(), time.Now()
		for i := range 100 {
			pages.Go(func() {
				p.share(strconv.Itoa(i), func() rendered {
					time.Sleep(cost)
					return rendered{}
				})
			})
		}
		pages.Wait()
		if share := 100 * cost.Seconds() / time.Since(start).Seconds(); share < 0.049 || share > 0.051 {
			t.Errorf("refreshing took %.0f%% of the time", 100*share)
		}
	})
}

func TestPagesShareOnlyADrawingThatBeganAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pages sync.WaitGroup
		p, drawings := newPacer(), 0
		ask := func(want int) {
			got := p.share("overview", func() rendered {
				drawings++
				time.Sleep(time.Millisecond)
				return rendered{status: drawings}
			})
			if got.status != want {
				t.Errorf("got drawing %d, want %d", got.status, want)
			}
		}
		pages.Go(func() { ask(1) })
		synctest.Wait()
		for range 100 {
			pages.Go(func() { ask(2) })
		}
		pages.Wait()
	})
}
