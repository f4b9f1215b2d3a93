package web

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

func TestEveryStackIsDrawnOnceAndNoneOverAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stacks := make([]api.Stack, rapid.IntRange(1, 15).Draw(t, "stacks"))
		cycles := rapid.Bool().Draw(t, "cycles")
		for i := range stacks {
			stacks[i].ID = stack.ID(fmt.Sprint(i))
			for _, j := range rapid.SliceOfN(rapid.IntRange(0, len(stacks)), 0, 3).Draw(t, "needs") {
				if j < i || cycles {
					stacks[i].Dependencies = append(stacks[i].Dependencies, stack.ID(fmt.Sprint(j)))
				}
			}
		}
		page := layOut(stacks)
		drawn := len(page.Alone)
		for _, d := range page.Drawings {
			drawn += len(d.Nodes)
			for i, n := range d.Nodes {
				if n.X+n.Width > d.Width || n.Y+nodeHeight > d.Height {
					t.Fatalf("%s is outside the drawing", n.ID)
				}
				for _, other := range d.Nodes[:i] {
					if n.X == other.X && max(n.Y-other.Y, other.Y-n.Y) < nodeHeight {
						t.Fatalf("%s covers %s", n.ID, other.ID)
					}
				}
				for _, upstream := range n.needs {
					if !cycles && upstream.X+upstream.Width >= n.X {
						t.Fatalf("%s is not to the right of %s", n.ID, upstream.ID)
					}
				}
			}
		}
		if drawn != len(stacks) {
			t.Fatalf("%d of %d stacks are drawn", drawn, len(stacks))
		}
	})
}
