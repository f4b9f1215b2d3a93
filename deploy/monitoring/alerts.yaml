# Prometheus alert rules. The thresholds suit the default poll, drift and backup schedules.
groups:
  - name: driftless
    rules:
      - alert: DriftlessDown
        expr: absent(driftless_workers)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No driftless daemon is being scraped.

      - alert: DriftlessDriftLasts
        expr: driftless_stack_drifted_resources > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stack }} has differed from git for an hour. See `driftless plan {{ $labels.stack }}`."

      # Without the reason, a stack that fails in one way and then another keeps one alert.
      - alert: DriftlessStackFailing
        expr: max without (reason, status) (driftless_stack_status{status="failed"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stack }} keeps failing. See `driftless logs {{ $labels.stack }}`."

      - alert: DriftlessStateAtRisk
        expr: driftless_stack_status{status="blocked", reason=~"state_lost|state_unsaved"}
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The backend of {{ $labels.stack }} does not hold its newest state. See `driftless status {{ $labels.stack }}`."

      - alert: DriftlessStackNeedsPerson
        expr: max without (reason, status) (driftless_stack_status{status=~"blocked|needs_approval"})
        for: 24h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.stack }} has waited a day for a person. See `driftless status {{ $labels.stack }}`."

      - alert: DriftlessBackupsStale
        expr: driftless_snapshot_age_seconds > 3 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.copy }} snapshot of {{ $labels.stack }} is over three hours old."

      # A copy that was never made has no age.
      - alert: DriftlessBackupsNotUploaded
        expr: driftless_backup_remote_pending > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Snapshots are not reaching the bucket. See `driftless status`.

      - alert: DriftlessSourceStalled
        expr: driftless_source_up == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} cannot be fetched, so pushes are not seen. See `driftless status`."

      - alert: DriftlessConfigRefused
        expr: driftless_config_last_reload_successful == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The configuration on disk is refused, and a restart would fail. See `driftless status`.
