package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"driftless/internal/rig"
)

// table gathers figures, and prints them as Markdown once its benchmark ends.
type table struct{ rows [][]string }

func newTable(b *testing.B, headings ...string) *table {
	t := &table{[][]string{headings, strings.Fields(strings.Repeat("--- ", len(headings)))}}
	b.Cleanup(func() {
		out := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
		fmt.Fprintln(out)
		for _, row := range t.rows {
			fmt.Fprintf(out, "| %s\t|\n", strings.Join(row, "\t| "))
		}
		fmt.Fprintln(out)
		rig.Check(b, out.Flush())
	})
	return t
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// target states a goal, and says so if it was missed.
func target(goal string, met bool) string {
	if met {
		return goal
	}
	return goal + ", MISSED"
}

func (c cost) String() string { return short(c.wall) + ", " + short(c.cpu) + " CPU" }

func short(d time.Duration) string {
	if d.Abs() < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(bytes uint64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// ratios divides one cost by another.
func ratios(a, b cost) (wall, cpu float64, text string) {
	wall, cpu = a.wall.Seconds()/b.wall.Seconds(), a.cpu.Seconds()/b.cpu.Seconds()
	return wall, cpu, fmt.Sprintf("%.1f×, %.1f× CPU", wall, cpu)
}
