package wake

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestRepeatBacksOffUntilWorkSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		signal, start := New(), time.Now()
		for _, at := range []time.Duration{12500 * time.Millisecond, 30 * time.Second} {
			time.AfterFunc(at, signal.Send)
		}
		var calls []float64
		signal.Repeat(ctx, 5*time.Second, func() error {
			if calls = append(calls, time.Since(start).Seconds()); len(calls) == 6 || len(calls) == 8 {
				return nil
			}
			return errors.New("down")
		})
		// The first Send waits out the second after a failure. After a success, the pauses start afresh.
		if want := []float64{0, 1, 3, 7, 12, 13, 30, 31}; !slices.Equal(calls, want) {
			t.Errorf("work was called at %v, want %v", calls, want)
		}
	})
}
