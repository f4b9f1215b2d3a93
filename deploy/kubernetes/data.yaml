---
# Source: driftless/templates/namespaces.yaml
# Deleting a namespace deletes all that is in it: states, the volume, running applies.
apiVersion: v1
kind: Namespace
metadata:
  name: "driftless"
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    helm.sh/resource-policy: keep
---
# Source: driftless/templates/namespaces.yaml
# Deleting a namespace deletes all that is in it: states, the volume, running applies.
apiVersion: v1
kind: Namespace
metadata:
  name: "driftless-state"
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    helm.sh/resource-policy: keep
---
# Source: driftless/templates/volume.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "driftless"
  namespace: "driftless"
  labels:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
