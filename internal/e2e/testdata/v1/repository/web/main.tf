resource "terraform_data" "x" {
  input = "two"
}

output "token" {
  value     = "not-a-real-token"
  sensitive = true
}
