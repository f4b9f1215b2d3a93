---
# Source: driftless/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "driftless"
  namespace: "driftless"
  labels:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
---
# Source: driftless/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: "driftless"
  namespace: "driftless"
  labels:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
data:
  config.hcl: |
    # Below the volume's top, which belongs to root.
    data_dir       = "/var/lib/driftless/data"
    listen         = ":8420"
    metrics_listen = ":9420"
    shutdown_grace = "1800s"

    default_backend "kubernetes" {
      in_cluster_config = true
      namespace         = "driftless-state"
      secret_suffix     = stack.slug
    }

---
# Source: driftless/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: driftless-state
  namespace: "driftless-state"
rules:
  - { apiGroups: [''], resources: [secrets], verbs: [get, list, create, update, delete] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
---
# Source: driftless/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: driftless-state
  namespace: "driftless-state"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: driftless-state }
subjects:
  - { kind: ServiceAccount, name: "driftless", namespace: "driftless" }

---
# Source: driftless/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: "driftless"
  namespace: "driftless"
  labels:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
spec:
  # There is no other replica to turn to, and Jobs report to a daemon that is stopping.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
  ports:
    - { name: http, port: 8420, targetPort: http }
    - { name: metrics, port: 9420, targetPort: metrics }

---
# Source: driftless/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "driftless"
  namespace: "driftless"
  labels:
    app.kubernetes.io/name: driftless
    app.kubernetes.io/instance: "driftless"
spec:
  # One daemon holds the volume, and the old one has to finish its applies before the new one starts.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: driftless
      app.kubernetes.io/instance: "driftless"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: driftless
        app.kubernetes.io/instance: "driftless"
    spec:
      serviceAccountName: "driftless"
      # A Service named driftless would set DRIFTLESS_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 2400
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each start would open every private file to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: driftless
          image: "driftless:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve]
          ports:
            - { name: http, containerPort: 8420 }
            - { name: metrics, containerPort: 9420 }
          # The metrics port is plain HTTP, whatever the main one speaks.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          # Patient, because a restart ends the applies in this pod.
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/driftless, readOnly: true }
            - { name: data, mountPath: /var/lib/driftless }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # Mounted whole, with no subPath, so that updates reach the running daemon.
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: { name: "driftless" }
              - secret: { name: "driftless", optional: true }
        - name: data
          persistentVolumeClaim:
            claimName: "driftless"
        - name: tmp
          emptyDir: {}
