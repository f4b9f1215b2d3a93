# The configuration of driftless. It is read again whenever it changes.
# The manual is in /usr/share/doc/driftless.

data_dir       = "/var/lib/driftless"
listen         = "127.0.0.1:8420"
metrics_listen = "127.0.0.1:9420"

# Keep this below the unit's TimeoutStopSec, which is 40 minutes.
shutdown_grace = "30m"

# Put a secret in /etc/driftless/secrets/NAME, readable by root alone, and restart the service.
# systemd then hands it over as /run/credentials/driftless.service/secret_NAME.

# source "infra" {
#   url         = "https://git.example.com/acme/infra.git"
#   token       = file("/run/credentials/driftless.service/secret_git-token")
#   credentials = ["aws"]
# }

# credentials "aws" {
#   env = {
#     AWS_ACCESS_KEY_ID     = file("/run/credentials/driftless.service/secret_aws-id")
#     AWS_SECRET_ACCESS_KEY = file("/run/credentials/driftless.service/secret_aws-key")
#   }
# }
