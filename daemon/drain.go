package daemon

import (
	"context"
	"time"

	"go.uber.org/zap"

	"driftless/daemon/reconcile"
	"driftless/internal/stack"
)

// drain starts nothing new, and ends every turn: plans at once, and what writes state after the
// grace. It does not wait for an engine that is lent, which only its person can end.
func (d *Daemon) drain() {
	interrupt := func(applies bool) (left int) {
		for _, e := range d.entries {
			if e.turn != nil && (applies || e.turn.activity != stack.Applying) {
				e.turn.cancel(reconcile.ErrShutdown)
			} else if e.turn != nil {
				left++
			}
		}
		return left
	}
	d.mu.Lock()
	d.stopping = true
	for _, e := range d.entries {
		d.dequeue(e)
		e.stopTimer()
	}
	applies := interrupt(false) - d.queue.lent
	d.dispatch()
	d.mu.Unlock()

	grace := d.config().ShutdownGrace
	if applies > 0 {
		d.log.Info("waiting for applies to finish", zap.Int("applies", applies), zap.Duration("grace", grace))
	}
	defer time.AfterFunc(grace, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		interrupt(true)
	}).Stop()
	d.await(context.Background(), func() bool { return d.queue.turns == d.queue.lent }) //nolint:errcheck // Only a context can fail it.
}
