variable "cidr" {
  type = string
}

variable "databases" {
  type = set(string)
}

resource "terraform_data" "database" {
  for_each = var.databases
  input    = "${each.key} in ${cidrsubnet(var.cidr, 8, 1)}"
}

output "databases" {
  value = sort(var.databases)
}
