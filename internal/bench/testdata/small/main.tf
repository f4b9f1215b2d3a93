# No aws_s3_bucket: the provider reads its tags from a host name that is not on loopback.
variable "name" {
  type = string
}

variable "revision" {
  default = "0"
}

resource "aws_ssm_parameter" "revision" {
  name  = "/${var.name}/revision"
  type  = "String"
  value = var.revision
}

resource "aws_sns_topic" "events" {
  name = var.name
}

resource "aws_cloudwatch_log_group" "app" {
  name = var.name
}

resource "aws_secretsmanager_secret" "password" {
  name = var.name
}

resource "aws_ecr_repository" "images" {
  name = var.name
}
