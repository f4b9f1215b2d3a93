package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"driftless/internal/stack"
)

// Stack is what a scrape reports of one stack. A zero time leaves its series out.
type Stack struct {
	ID        stack.ID
	Status    stack.Status
	Reason    stack.Reason
	Drift     int
	Resources int
	// Since is when the status or its reason last changed, and Checked when a plan last succeeded.
	Since, Checked time.Time
	// LocalSnapshot and RemoteSnapshot are when that copy was last known to hold the backend's
	// state: a pass that finds the state unchanged moves them too.
	LocalSnapshot, RemoteSnapshot time.Time
}

// stackCollector reads the stacks at each scrape.
type stackCollector struct {
	stacks func() []Stack
	now    func() time.Time

	total, status, since, drift, resources, checked, snapshotAge *prometheus.Desc
}

func newStackCollector(stacks func() []Stack, now func() time.Time) *stackCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, labels, nil)
	}
	return &stackCollector{
		stacks: stacks, now: now,
		total:       describe("stacks", "Stacks in each status.", "status"),
		status:      describe("stack_status", "1 for a stack's present status and reason.", "stack", "status", "reason"),
		since:       describe("stack_status_since_timestamp_seconds", "When a stack's status or reason last changed.", "stack"),
		drift:       describe("stack_drifted_resources", "Resources that the last plan found changed outside the engine, and left so.", "stack"),
		resources:   describe("stack_resources", "Managed resource instances in a stack's state.", "stack"),
		checked:     describe("stack_last_check_timestamp_seconds", "When a stack was last planned.", "stack"),
		snapshotAge: describe("snapshot_age_seconds", "Time since the local or remote copy was last known to hold a stack's state.", "stack", "copy"),
	}
}

func (c *stackCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.total, c.status, c.since, c.drift, c.resources, c.checked, c.snapshotAge} {
		out <- desc
	}
}

func (c *stackCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	// The registry sorts each family by its labels, which costs little if they come in that order.
	stacks := slices.SortedFunc(slices.Values(c.stacks()), func(a, b Stack) int { return cmp.Compare(a.ID, b.ID) })
	now := c.now()
	totals := map[stack.Status]int{}
	for _, s := range stacks {
		id := label(s.ID)
		totals[s.Status]++
		gauge(c.status, 1, id, label(s.Status), label(s.Reason))
		gauge(c.drift, float64(s.Drift), id)
		gauge(c.resources, float64(s.Resources), id)
		for desc, at := range map[*prometheus.Desc]time.Time{c.since: s.Since, c.checked: s.Checked} {
			if !at.IsZero() {
				gauge(desc, float64(at.Unix()), id)
			}
		}
		for where, at := range map[string]time.Time{"local": s.LocalSnapshot, "remote": s.RemoteSnapshot} {
			if !at.IsZero() {
				gauge(c.snapshotAge, max(0, now.Sub(at).Seconds()), id, where)
			}
		}
	}
	for _, status := range stack.Statuses() {
		gauge(c.total, float64(totals[status]), string(status))
	}
}
