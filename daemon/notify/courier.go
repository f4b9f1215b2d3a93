package notify

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The pause after a failed delivery doubles from the first to the last.
const (
	firstRetry = time.Second
	lastRetry  = 2 * time.Minute
)

// courier takes one queue's events to its receiver.
type courier struct {
	route
	report func(receiverKind string, err error)
}

func (c courier) run(ctx context.Context) {
	for pause := firstRetry; ctx.Err() == nil; {
		err := c.drain(ctx)
		if err == nil {
			pause = firstRetry
			select {
			case <-ctx.Done():
			case <-c.queue.pushed:
			}
			continue
		}
		wait := pause
		if refused, ok := errors.AsType[*refusal](err); ok && refused.retryAfter > 0 {
			wait, pause = refused.retryAfter, firstRetry // It is busy, not down.
		}
		pause = min(2*pause, lastRetry)
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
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
