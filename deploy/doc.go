// Package deploy holds the ways to run driftless: a systemd unit, packages, a Helm chart, plain
// manifests, alert rules and a dashboard. Its only Go code is their tests, and those of the image.
package deploy
