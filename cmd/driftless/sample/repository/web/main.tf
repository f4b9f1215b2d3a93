variable "cidr" {
  type = string
}

variable "replicas" {
  type = number
}

variable "cloud" {
  description = "A folder outside the repository, which plays the cloud."
  type        = string
}

# A provider would read the server back and rewrite it when it differs. Without one, a count of
# the writes so far does that: it goes up, and so forces a write, whenever the file is not as wanted.
locals {
  wanted = "replicas = ${var.replicas}"
  live   = try(trimspace(file("${var.cloud}/server.conf")), "")
  writes = try(tonumber(trimspace(file("${var.cloud}/writes"))), 0) + (local.live == local.wanted ? 0 : 1)
}

resource "terraform_data" "server" {
  input            = local.wanted
  triggers_replace = local.writes

  provisioner "local-exec" {
    working_dir = var.cloud
    command     = "echo \"$WRITES\" > writes && echo \"$WANTED\" > server.conf"
    environment = { WANTED = local.wanted, WRITES = local.writes }
  }
}

output "address" {
  value = cidrhost(var.cidr, 10)
}
