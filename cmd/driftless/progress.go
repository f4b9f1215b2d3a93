package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// progress tells a person what the daemon is doing while a command waits: a line a step, and at a
// terminal one line that moves.
type progress struct {
	screen   *screen
	patterns []string
	started  time.Time

	mu   sync.Mutex
	busy map[stack.ID]stack.Activity
}

// showProgress reports on the matching stacks until stop is called.
func (a *app) showProgress(ctx context.Context, svc api.Service, patterns ...string) (stop func()) {
	p := &progress{screen: a.err, patterns: patterns, started: time.Now(), busy: map[stack.ID]stack.Activity{}}
	ctx, cancel := context.WithCancel(ctx)
	watching, ready := context.WithTimeout(ctx, 2*time.Second) // A proxy may hold events back.
	var tasks sync.WaitGroup
	tasks.Go(func() {
		defer ready()
		// Progress is a courtesy: whatever breaks it, the command itself will report.
		_ = svc.Watch(ctx, func(event api.Event) error {
			ready()
			p.note(event)
			return nil
		})
	})
	if p.screen.terminal {
		tasks.Go(func() { p.spin(ctx) })
	}
	if outlivesUs(svc) && !signal.Ignored(os.Interrupt) {
		tasks.Go(func() { p.explainInterrupt(ctx) })
	}
	<-watching.Done()
	return func() {
		cancel()
		tasks.Wait()
		p.erase()
	}
}

// explainInterrupt says what Ctrl-C does not stop. The process then dies of the signal after all, for
// only that ends a shell's loop.
func (p *progress) explainInterrupt(ctx context.Context) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	select {
	case <-ctx.Done():
	case <-interrupts:
		p.erase()
		p.screen.printf("No longer waiting. The daemon goes on; `driftless cancel STACK` ends a run.\n")
		signal.Stop(interrupts)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // A process may always signal itself.
	}
}

func (p *progress) note(event api.Event) {
	st := event.Stack
	if st == nil || !st.ID.MatchesAny(p.patterns) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	was, now := p.busy[st.ID], st.Activity
	if event.Kind == api.EventDropped {
		now = "dropped"
	}
	p.busy[st.ID] = now
	if now == was || now == stack.Queued {
		return
	}
	step := text(now).in(cyan)
	if now == stack.Idle {
		step = conditionCell(st.Condition)
	}
	p.erase()
	p.screen.printf("%s %s  %s\n", p.screen.paint(dim, fmt.Sprintf("%5.1fs", time.Since(p.started).Seconds())),
		clean(st.ID), p.screen.paint(step.colour, step.text))
}

func (p *progress) spin(ctx context.Context) {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	tick := time.Tick(100 * time.Millisecond)
	for frame := 0; ; frame++ {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			p.draw(frames[frame%len(frames)])
		}
	}
}

func (p *progress) draw(frame rune) {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := map[stack.Activity]int{}
	for _, activity := range p.busy {
		counts[activity]++
	}
	line := fmt.Sprintf("%c %s", frame, time.Since(p.started).Truncate(time.Second))
	for _, activity := range []stack.Activity{stack.Applying, stack.Planning, stack.Queued} {
		if counts[activity] > 0 {
			line += fmt.Sprintf(", %d %s", counts[activity], activity)
		}
	}
	// A line that wraps could not be erased.
	if file, ok := p.screen.Writer.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
			line = runewidth.Truncate(line, width-1, "")
		}
	}
	p.erase()
	p.screen.printf("%s", p.screen.paint(dim, line))
}

func (p *progress) erase() {
	if p.screen.terminal {
		p.screen.printf("\r\x1b[K")
	}
}
