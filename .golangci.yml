version: "2"
run:
  allow-serial-runners: true
  timeout: 20m
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports run one way: cmd, then daemon, then sources, planner, backups and metrics, then internal.
      rules:
        daemon:
          files: ["${config-path}/daemon/**"]
          deny: [{ pkg: driftless/cmd }]
        sources:
          files: ["${config-path}/sources/**"]
          deny: [{ pkg: driftless/cmd }, { pkg: driftless/daemon }, { pkg: driftless/planner }, { pkg: driftless/backups }, { pkg: driftless/metrics }]
        planner:
          files: ["${config-path}/planner/**"]
          deny: [{ pkg: driftless/cmd }, { pkg: driftless/daemon }, { pkg: driftless/sources }, { pkg: driftless/backups }, { pkg: driftless/metrics }]
        backups:
          files: ["${config-path}/backups/**"]
          deny: [{ pkg: driftless/cmd }, { pkg: driftless/daemon }, { pkg: driftless/sources }, { pkg: driftless/planner }, { pkg: driftless/metrics }]
        metrics:
          files: ["${config-path}/metrics/**"]
          deny: [{ pkg: driftless/cmd }, { pkg: driftless/daemon }, { pkg: driftless/sources }, { pkg: driftless/planner }, { pkg: driftless/backups }]
        internal:
          files: ["${config-path}/internal/**"]
          deny: [{ pkg: driftless/cmd }, { pkg: driftless/daemon }, { pkg: driftless/sources }, { pkg: driftless/planner }, { pkg: driftless/backups }, { pkg: driftless/metrics }]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
