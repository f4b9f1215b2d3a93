dependency "network" { path = "../network" }

drift { every = "5s" }

variables = {
  cidr     = dependency.network.outputs.cidr
  replicas = 2
}
