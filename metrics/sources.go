package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (m *Metrics) nameSources(f family) {
	m.fetches = f.counters("fetches_total", "Fetches of a source.", "source", "result")
	m.fetchDuration = f.durations("fetch_duration_seconds", "Time that a fetch took.", "source")
	m.lastFetch = f.gauges("source_last_success_timestamp_seconds", "When a source was last fetched; 0 if not since the start.", "source")
	m.sourceUp = f.gauges("source_up", "Whether the last fetch of a source succeeded.", "source")
	m.webhooks = f.counters("webhooks_total", "Webhook deliveries, by the HTTP status of the answer.", "code")
}

// Fetch counts a fetch of a configured source; err is nil if it succeeded.
func (m *Metrics) Fetch(source string, took time.Duration, err error) {
	source = label(source)
	// Every series exists from the first fetch on, so that a source which never answered alerts too.
	m.fetches.WithLabelValues(source, succeeded)
	m.fetches.WithLabelValues(source, failed)
	last := m.lastFetch.WithLabelValues(source)

	m.fetches.WithLabelValues(source, outcome(err)).Inc()
	m.fetchDuration.WithLabelValues(source).Observe(took.Seconds())
	up := 0.0
	if err == nil {
		up = 1
		last.SetToCurrentTime()
	}
	m.sourceUp.WithLabelValues(source).Set(up)
}

// DropSource removes the series of a source that has left the configuration.
func (m *Metrics) DropSource(source string) {
	match := prometheus.Labels{"source": label(source)}
	m.fetches.DeletePartialMatch(match)
	m.fetchDuration.DeletePartialMatch(match)
	m.lastFetch.DeletePartialMatch(match)
	m.sourceUp.DeletePartialMatch(match)
}

// CountWebhooks counts the answers of the webhook handler. The source is no label, because a
// stranger chooses the path.
func (m *Metrics) CountWebhooks(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.webhooks, next)
}
