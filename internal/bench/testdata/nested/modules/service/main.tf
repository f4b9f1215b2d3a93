variable "name" {
  type = string
}

variable "vpc_id" {
  type = string
}

module "role" {
  source = "./role"
  name   = var.name
  topic  = aws_sns_topic.events.arn
}

resource "aws_security_group" "this" {
  name   = var.name
  vpc_id = var.vpc_id
}

resource "aws_vpc_security_group_ingress_rule" "https" {
  security_group_id = aws_security_group.this.id
  cidr_ipv4         = "10.0.0.0/16"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

resource "aws_sns_topic" "events" {
  name = var.name
}

resource "aws_cloudwatch_log_group" "this" {
  name = var.name
}

resource "aws_secretsmanager_secret" "password" {
  name = var.name
}

resource "aws_ecr_repository" "images" {
  name = var.name
}

resource "aws_ssm_parameter" "topic" {
  name  = "/${var.name}/topic"
  type  = "String"
  value = aws_sns_topic.events.arn
}
