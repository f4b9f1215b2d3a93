#!/bin/sh
set -e
systemd-sysusers driftless.conf
chgrp driftless /etc/driftless
# dpkg does not bring back a configuration file that was deleted.
[ ! -e /etc/driftless/config.hcl ] || chgrp driftless /etc/driftless/config.hcl
# Commands work before the service's first start, which would otherwise make this.
[ -d /var/lib/driftless ] || install -d -o driftless -g driftless -m 700 /var/lib/driftless
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  # A restart waits for running applies, and an upgrade should not.
  systemctl --no-block try-restart driftless.service
fi
