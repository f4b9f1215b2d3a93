package metrics

import "driftless/internal/stack"

func (m *Metrics) nameDaemon(f family) {
	m.reloads = f.counters("config_reloads_total", "Reloads of the configuration.", "result")
	// A series that starts at 1 shows no increase.
	m.reloads.WithLabelValues(succeeded)
	m.reloads.WithLabelValues(failed)
	m.configValid = f.gauge("config_last_reload_successful", "0 while the configuration on disk is refused, else 1.")
	m.configValid.Set(1)
	m.notifications = f.counters("notifications_total", "Attempts to deliver a notification.", "kind", "result")
	m.snapshots = f.counters("snapshots_total", "Attempts to snapshot a stack: stored, unchanged or failure.", "cause", "result")
	m.remoteErrors = f.counter("backup_remote_errors_total", "Failed attempts to reach the second copy of the snapshots.")
	m.remotePending = f.gauge("backup_remote_pending", "Snapshots that have no second copy yet.")
}

// Reload counts a reload of the configuration; err is nil if it was taken.
func (m *Metrics) Reload(err error) {
	m.reloads.WithLabelValues(outcome(err)).Inc()
	if err != nil {
		m.configValid.Set(0)
		return
	}
	m.configValid.Set(1)
}

// Notification counts an attempt to deliver to a receiver of the given kind: "slack" or "webhook".
func (m *Metrics) Notification(kind string, err error) {
	m.notifications.WithLabelValues(label(kind), outcome(err)).Inc()
}

// Snapshot counts an attempt to snapshot a stack. A state that has not changed is not stored.
func (m *Metrics) Snapshot(cause stack.SnapshotCause, stored bool, err error) {
	result := "unchanged"
	switch {
	case err != nil:
		result = failed
	case stored:
		result = "stored"
	}
	m.snapshots.WithLabelValues(label(cause), result).Inc()
}

// Replication records a pass of uploads to the second copy, and how many snapshots it left.
func (m *Metrics) Replication(pending int, err error) {
	m.remotePending.Set(float64(pending))
	if err != nil {
		m.remoteErrors.Inc()
	}
}
