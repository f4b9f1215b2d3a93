#!/bin/sh
# /var/lib/driftless and its user stay, even after a purge: it holds state and snapshots.
set -e
# For a removal, as against an upgrade, dpkg passes "remove" and rpm passes 0.
case $1 in
remove | 0)
  if [ -d /run/systemd/system ]; then
    systemctl disable --now driftless.service
  fi
  ;;
esac
