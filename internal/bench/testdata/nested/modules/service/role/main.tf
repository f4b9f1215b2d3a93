variable "name" {
  type = string
}

variable "topic" {
  type = string
}

resource "aws_iam_role" "this" {
  name = var.name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "publish" {
  name = var.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sns:Publish", Resource = var.topic }]
  })
}

resource "aws_iam_role_policy_attachment" "publish" {
  role       = aws_iam_role.this.name
  policy_arn = aws_iam_policy.publish.arn
}
