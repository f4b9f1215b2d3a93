# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a daemon that is gone alerts, and one that restarts does not
    interval: 1m
    input_series:
      - { series: driftless_workers, values: 4x10 stale _x3 4x10 stale }
    alert_rule_test:
      - { eval_time: 25m, alertname: DriftlessDown }
      - eval_time: 40m
        alertname: DriftlessDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: No driftless daemon is being scraped. }

  - name: only drift that lasts alerts
    interval: 1m
    input_series:
      - { series: 'driftless_stack_drifted_resources{stack="infra/db"}', values: 2x70 }
      - { series: 'driftless_stack_drifted_resources{stack="infra/corrected"}', values: 1x30 0x5 1x35 }
    alert_rule_test:
      - { eval_time: 59m, alertname: DriftlessDriftLasts }
      - eval_time: 65m
        alertname: DriftlessDriftLasts
        exp_alerts:
          - exp_labels: { severity: warning, stack: infra/db }
            exp_annotations: { summary: "infra/db has differed from git for an hour. See `driftless plan infra/db`." }

  - name: a failure alerts though its reason changes, and not once a retry has worked
    interval: 1m
    input_series:
      - { series: 'driftless_stack_status{stack="infra/db", status="failed", reason="init"}', values: 1x19 stale }
      - { series: 'driftless_stack_status{stack="infra/db", status="failed", reason="plan"}', values: _x20 1x20 }
      - { series: 'driftless_stack_status{stack="infra/retried", status="failed", reason="plan"}', values: 1x19 stale }
      - { series: 'driftless_stack_status{stack="infra/retried", status="in_sync"}', values: _x20 1x20 }
    alert_rule_test:
      - eval_time: 35m
        alertname: DriftlessStackFailing
        exp_alerts:
          - exp_labels: { severity: warning, stack: infra/db }
            exp_annotations: { summary: "infra/db keeps failing. See `driftless logs infra/db`." }

  - name: lost state alerts at once, and any other block after a day
    interval: 5m
    input_series:
      - { series: 'driftless_stack_status{stack="infra/db", status="blocked", reason="state_lost"}', values: 1x12 }
      - { series: 'driftless_stack_status{stack="infra/net", status="blocked", reason="protected"}', values: 1x300 }
    alert_rule_test:
      - eval_time: 10m
        alertname: DriftlessStateAtRisk
        exp_alerts:
          - exp_labels: { severity: critical, stack: infra/db, status: blocked, reason: state_lost }
            exp_annotations: { summary: "The backend of infra/db does not hold its newest state. See `driftless status infra/db`." }
      - { eval_time: 23h, alertname: DriftlessStackNeedsPerson }
      - eval_time: 25h
        alertname: DriftlessStackNeedsPerson
        exp_alerts:
          - exp_labels: { severity: info, stack: infra/net }
            exp_annotations: { summary: "infra/net has waited a day for a person. See `driftless status infra/net`." }

  - name: each copy of the snapshots is watched on its own
    interval: 1m
    input_series:
      - { series: 'driftless_snapshot_age_seconds{stack="infra/db", copy="local"}', values: 3000x240 }
      - { series: 'driftless_snapshot_age_seconds{stack="infra/db", copy="remote"}', values: 0+60x240 }
      - { series: driftless_backup_remote_pending, values: 1x5 0x54 1x180 }
    alert_rule_test:
      - { eval_time: 3h, alertname: DriftlessBackupsStale }
      - eval_time: 4h
        alertname: DriftlessBackupsStale
        exp_alerts:
          - exp_labels: { severity: warning, stack: infra/db, copy: remote }
            exp_annotations: { summary: The remote snapshot of infra/db is over three hours old. }
      - { eval_time: 90m, alertname: DriftlessBackupsNotUploaded }
      - eval_time: 3h
        alertname: DriftlessBackupsNotUploaded
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Snapshots are not reaching the bucket. See `driftless status`. }

  - name: a source that stopped answering alerts
    interval: 1m
    input_series:
      - { series: 'driftless_source_up{source="healthy"}', values: 1x60 }
      - { series: 'driftless_source_up{source="infra"}', values: 1x10 0x50 }
    alert_rule_test:
      - { eval_time: 35m, alertname: DriftlessSourceStalled }
      - eval_time: 45m
        alertname: DriftlessSourceStalled
        exp_alerts:
          - exp_labels: { severity: warning, source: infra }
            exp_annotations: { summary: "infra cannot be fetched, so pushes are not seen. See `driftless status`." }

  - name: a refused configuration alerts
    interval: 1m
    input_series:
      - { series: driftless_config_last_reload_successful, values: 1x20 0x20 }
    alert_rule_test:
      - { eval_time: 25m, alertname: DriftlessConfigRefused }
      - eval_time: 35m
        alertname: DriftlessConfigRefused
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "The configuration on disk is refused, and a restart would fail. See `driftless status`." }
