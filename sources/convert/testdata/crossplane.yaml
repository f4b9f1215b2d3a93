---
apiVersion: tf.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  configuration: |
    terraform {
      backend "kubernetes" {}
    }
    provider "random" {}
  backendFile: |
    secret_suffix     = "crossplane"
    namespace         = "upbound-system"
    in_cluster_config = true
---
# An empty document.
---
apiVersion: tf.upbound.io/v1beta1
kind: Workspace
metadata: {name: inline}
spec:
  deletionPolicy: Orphan
  forProvider:
    source: Inline
    inlineFormat: JSON
    module: "{}"
    vars:
      - {key: size, value: "3"}
      - {key: zones, value: '["a"]'}
      - {key: region, value: beaten}
    varmap: {region: eu, for: [1, null]}
    planArgs: [-refresh=false]
---
apiVersion: tf.m.upbound.io/v1beta1
kind: Workspace
metadata:
  name: remote
  namespace: apps
  annotations: {crossplane.io/external-name: blue}
spec:
  providerConfigRef: {name: absent, kind: ProviderConfig}
  writeConnectionSecretToRef: {name: conn}
  forProvider:
    source: Remote
    module: git::https://example.com/acme/modules//aws?ref=v2&sshkey=HUSH
    entrypoint: web
