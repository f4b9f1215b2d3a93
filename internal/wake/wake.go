// Package wake tells a loop that there may be work, without waiting for it.
package wake

// Signal is what the loop receives from. All that is sent before it looks comes to one wake-up.
type Signal chan struct{}

// New returns a Signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
