apiVersion: tf.galleybytes.com/v1beta1
kind: Terraform
metadata:
  name: web
  namespace: apps
spec:
  terraformVersion: 1.10.2
  terraformModule:
    source: https://example.com/acme/modules.git//web
  backend: |-
    terraform {
      backend "remote" {
        organization = "acme"
        token        = "HUSH"
        workspaces { prefix = "web-" }
      }
    }
  ignoreDelete: true
  requireApproval: false
  keepLatestPodsOnly: true
  outputsSecret: web
  outputsToInclude: [host, key]
  outputsToOmit: [key]
  credentials:
    - secretNameRef: {name: aws}
  taskOptions:
    - for: ["*"]
      env:
        - {name: TF_WORKSPACE, value: prod}
        - {name: TF_VAR_zones, value: '["a"]'}
        - {name: AWS_SECRET_ACCESS_KEY, value: HUSH}
        - name: TF_VAR_cert
          valueFrom: {secretKeyRef: {name: cert, key: pem}}
    - for: [preplan, postinit, plan-delete]
      env: [{name: ONLY, value: here}]
      script: {inline: echo hello}
