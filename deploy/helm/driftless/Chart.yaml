apiVersion: v2
name: driftless
description: Keeps infrastructure equal to what git says, with OpenTofu or Terraform
version: 0.1.0
appVersion: 0.1.0
