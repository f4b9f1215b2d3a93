variable "name" {
  type = string
}

resource "terraform_data" "name" {
  input = var.name
}
