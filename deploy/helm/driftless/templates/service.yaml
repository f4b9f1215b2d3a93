apiVersion: v1
kind: Service
metadata:
  {{- include "driftless.metadata" . | nindent 2 }}
spec:
  # There is no other replica to turn to, and Jobs report to a daemon that is stopping.
  publishNotReadyAddresses: true
  selector:
    {{- include "driftless.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8420, targetPort: http }
    - { name: metrics, port: 9420, targetPort: metrics }
