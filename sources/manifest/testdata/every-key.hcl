name      = "prod/db"
module    = "../../app"
engine    = "terraform"
version   = "~> 1.11"
workspace = "prod"

apply         = "manual"
first_apply   = "auto"
allow_destroy = ["aws_instance.*"]
on_delete     = "keep"
timeout       = "1h30m"
parallelism   = 3

drift {
  schedule = "0 * * * 7"
  correct  = false
  ignore   = ["aws_autoscaling_group.web"]
}

credentials   = ["aws-prod"]
env           = { AWS_REGION = "eu-west-1", TF_VAR_n = 2 }
var_files     = ["./été 1.tfvars"]
backend_files = ["../prod.tfbackend"]
watch         = ["../../scripts/**"]
variables = {
  vpc_id   = dependency.net.outputs.vpc_id
  password = secret.db_password
  motd = <<-END
    bonjour à
    tous
  END
}

dependency "net" {
  path  = "../network"
  stack = "shared"
}

backend "remote" {
  organization = "acme"
  workspaces { name = "db" }
}

hook "after_apply" { command = ["./smoke-test.sh", "-v"] }

apply_window {
  schedule = "CRON_TZ=Europe/Paris 0 9 * * 1-5"
  duration = "8h"
}

outputs {
  kubernetes_secret = "apps/db-conn"
  include           = ["host"]
}
