variable "name" {
  type = string
}

module "network" {
  source = "./modules/network"
  name   = var.name
}

module "service" {
  source   = "./modules/service"
  for_each = toset(["web", "jobs"])
  name     = "${var.name}-${each.key}"
  vpc_id   = module.network.vpc_id
}
