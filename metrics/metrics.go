// Package metrics names the daemon's measurements and exposes them to Prometheus.
package metrics

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const prefix = "driftless_"

// Metrics holds one daemon's measurements. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	runs          *prometheus.CounterVec
	runDuration   *prometheus.HistogramVec
	phaseDuration *prometheus.HistogramVec
	drifts        prometheus.Counter
	corrections   prometheus.Counter
	inits         prometheus.Counter
	accelerated   prometheus.Counter
	fallbacks     *prometheus.CounterVec

	queued    prometheus.Gauge
	busy      prometheus.Gauge
	workers   prometheus.Gauge
	queueWait *prometheus.HistogramVec

	fetches             *prometheus.CounterVec
	fetchDuration       *prometheus.HistogramVec
	lastFetch, sourceUp *prometheus.GaugeVec
	webhooks            *prometheus.CounterVec

	reloads       *prometheus.CounterVec
	configValid   prometheus.Gauge
	notifications *prometheus.CounterVec

	snapshots     *prometheus.CounterVec
	remoteErrors  prometheus.Counter
	remotePending prometheus.Gauge
}

// New makes a registry of its own. It calls stacks at each scrape, so that a stack which is gone
// leaves no series behind.
func New(stacks func() []Stack) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		newStackCollector(stacks, time.Now),
	)
	m := &Metrics{registry: registry}
	f := family{promauto.With(registry)}
	m.nameRuns(f)
	m.nameSources(f)
	m.nameDaemon(f)
	return m
}

// Handler answers a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// family registers metrics under the prefix.
type family struct{ promauto.Factory }

func (f family) counter(name, help string) prometheus.Counter {
	return f.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
}

func (f family) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return f.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
}

func (f family) gauge(name, help string) prometheus.Gauge {
	return f.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
}

func (f family) gauges(name, help string, labels ...string) *prometheus.GaugeVec {
	return f.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
}

// durations reach to two hours: the library's own buckets end at ten seconds, and an apply does not.
func (f family) durations(name, help string, labels ...string) *prometheus.HistogramVec {
	buckets := []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200}
	return f.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, labels)
}

// label makes text fit to be a label's value: the library panics on invalid UTF-8.
func label[T ~string](text T) string { return strings.ToValidUTF8(string(text), "\uFFFD") }

// The values of a "result" label that has only two.
const (
	succeeded = "success"
	failed    = "failure"
)

func outcome(err error) string {
	if err != nil {
		return failed
	}
	return succeeded
}
