data_dir          = "data"
listen            = ":0"
metrics_listen    = ""
public_url        = "https://driftless.example.com/"
workers           = env("TEST_WORKERS")
shutdown_grace    = "5m"
output_namespaces = ["apps"]

engine {
  default     = "terraform"
  dirs        = ["/opt/engines", "bin"]
  cli_config  = "tofurc"
  plugin_dirs = ["providers"]
  accelerate  = false
  download    = false
  mirror      = "https://mirror.example.com"
  mirror_key  = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
}

source "infra" {
  url            = "git@git.example.com:acme/infra.git"
  ref            = "main"
  poll           = "2m"
  fetch_timeout  = "20s"
  paths          = ["prod/**"]
  username       = "bot"
  token          = "HUSH-git"
  ssh_key        = file("key.pem")
  known_hosts    = file("hosts")
  ca_cert        = file("ca.pem")
  proxy          = "http://proxy.example.com"
  signing_keys   = [file("signer")]
  webhook_secret = file("clé secrète")
  credentials    = ["aws"]

  defaults {
    apply     = "manual"
    variables = { workers = env("TEST_WORKERS"), password = secret.db }
  }
  github_app {
    app_id          = 1
    installation_id = 2
    private_key     = "HUSH-app\n${file("key.pem")}"
    api_url         = "https://git.example.com/api/v3"
  }
  forge "github" {
    token         = "HUSH-forge"
    pull_requests = true
  }
}

source "local" { url = "repos/a b" }
source "plain" { dir = "../plain" }

credentials "aws" {
  env         = { AWS_SECRET_ACCESS_KEY = "HUSH-env", AWS_REGION = "eu-west-1", AWS_EC2_METADATA_DISABLED = true }
  inherit_env = ["AWS_WEB_IDENTITY_*"]
  files       = { KUBECONFIG = "HUSH-file" }
  secrets     = { db = "HUSH-db" }
  git "Example.com:8443" { token = "HUSH-modules" }
}

default_backend "s3" {
  key        = "${stack.id}.tfstate"
  secret_key = file("backend")
  endpoints  = { s3 = "https://${stack.slug}.example.com" }
}

backups {
  schedule    = "@daily"
  url         = "s3://backups/driftless"
  encrypt     = false
  credentials = "aws"
  keep { daily = 7 }
}

token "oncall" {
  value  = "HUSH-0123456789ab"
  role   = "approver"
  stacks = ["infra/prod/**"]
}

oidc {
  issuer        = "https://id.example.com/"
  client_id     = "driftless"
  client_secret = "HUSH-oidc"
  scopes        = ["groups"]
  group "everyone" {}
}

notify "webhook" {
  url    = "https://example.com/HUSH-url"
  secret = "HUSH-notify"
  events = ["drift"]
  stacks = ["infra/**"]
}

policy "tags" { command = ["conftest", "test", "-"] }
policy "own" { command = ["./check.sh"] }

runner "kubernetes" {
  namespace          = "runs"
  image              = "example.com/driftless"
  service_account    = "runner"
  service_accounts   = { aws = "aws-runner" }
  requests           = { cpu = 1 }
  limits             = { memory = "2Gi" }
  node_selector      = { pool = "infra" }
  labels             = { team = "platform" }
  annotations        = { "example.com/a" = "b" }
  image_pull_secrets = ["pull"]
  toleration {
    key      = "infra"
    operator = "Equal"
    value    = "yes"
    effect   = "NoSchedule"
  }
}
