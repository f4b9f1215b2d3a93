dependency "network" { path = "../network" }

variables = {
  cidr      = dependency.network.outputs.cidr
  databases = ["orders", "archive"]
}
