apiVersion: v1
kind: List
items:
  - apiVersion: terraform.core.oam.dev/v1beta1
    kind: Provider
    metadata: {name: default, namespace: default}
    spec: {provider: aws, region: eu-west-1}
  - apiVersion: terraform.core.oam.dev/v1beta2
    kind: Configuration
    metadata: {name: db, namespace: prod, uid: 0a1b2c3d}
    spec:
      hcl: |
        variable "tags" {}
      variable:
        big: 9223372036854775807
        motd: "été \"${x}\"\n"
        tags: {team: data}
        db_password: HUSH
      JobEnv: {TF_LOG: trace, HTTPS_PROXY: "http://proxy.example.com"}
      deleteResource: false
      writeConnectionSecretToRef: {name: db-conn}
      "new\nfield": {a: HUSH}
  - apiVersion: terraform.core.oam.dev/v1beta2
    kind: Configuration
    metadata: {name: db, namespace: dev}
    spec:
      remote: https://me:HUSH@example.com/acme/modules.git
      path: aws/db
      gitRef: {tag: v1}
      customRegion: us-east-2
      backend:
        backendType: s3
        s3: {bucket: states, key: dev/db}
  - apiVersion: terraform.core.oam.dev/v1beta2
    kind: Configuration
    metadata: {name: inline}
    spec:
      remote: git@example.com:acme/modules.git
      inlineCredentials: true
      backend:
        inline: backend "kubernetes" { secret_suffix = "web-1" }
