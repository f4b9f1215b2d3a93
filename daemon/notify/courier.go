package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"driftless/internal/wake"
)

// longestPause is the most time between two attempts at a delivery, unless the receiver asks for more.
const longestPause = 2 * time.Minute

// courier takes one queue's events to its receiver.
type courier struct {
	route
	report func(receiverKind string, err error)
}

func (c courier) run(ctx context.Context) {
	c.queue.pushed.Repeat(ctx, longestPause, func() error {
		for {
			err := c.drain(ctx)
			refused, ok := errors.AsType[*refusal](err)
			if !ok || refused.retryAfter == 0 {
				return err
			}
			wake.Sleep(ctx, refused.retryAfter) // It is busy, not down.
		}
	})
}

// drain delivers until the queue is empty, or a delivery fails that is worth trying again.
func (c courier) drain(ctx context.Context) error {
	for ctx.Err() == nil {
		numbers, events := c.next()
		if len(numbers) == 0 {
			return nil
		}
		err := deliver(ctx, c.receiver, events)
		if err != nil && ctx.Err() != nil {
			break // That is no failure of the receiver's.
		}
		if refused, ok := errors.AsType[*refusal](err); ok && refused.final() {
			c.dropped(err)
		} else if err != nil {
			c.report(c.receiver.Kind, fmt.Errorf("notify %q: %w; it will be tried again", c.receiver.Kind, err))
			return err
		} else {
			c.report(c.receiver.Kind, nil)
		}
		c.queue.remove(numbers...)
	}
	return ctx.Err()
}

// next returns the events of the next delivery, dropping those that are too old or cannot be read.
func (c courier) next() (numbers []uint64, events []Event) {
	limit := 1
	if c.receiver.Kind == slack {
		limit = slackBatch
	}
	for {
		oldest := c.queue.oldest(limit)
		for _, number := range oldest {
			event, err := c.queue.read(number)
			if err != nil {
				c.queue.remove(number)
				c.dropped(err)
				continue
			}
			numbers, events = append(numbers, number), append(events, event)
		}
		if len(numbers) > 0 || len(oldest) == 0 {
			return numbers, events
		}
	}
}

func (c courier) dropped(cause error) {
	c.report(c.receiver.Kind, fmt.Errorf("notify %q: a notification was dropped: %w", c.receiver.Kind, cause))
}
