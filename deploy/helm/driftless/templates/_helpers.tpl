{{- define "driftless.selector" -}}
app.kubernetes.io/name: driftless
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object that is named after the release, in the release's namespace. */}}
{{- define "driftless.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "driftless.selector" . | nindent 2 }}
{{- end }}

{{- define "driftless.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "driftless.stateNamespace" -}}
{{ .Values.state.namespace | default (printf "%s-state" .Release.Name) }}
{{- end }}

{{- define "driftless.runnerNamespace" -}}
{{ .Values.runner.namespace | default (printf "%s-runs" .Release.Name) }}
{{- end }}

{{/* Takes (list ROOT CREDENTIAL_SET); the default account has the set "". */}}
{{- define "driftless.runnerAccount" -}}
{{ printf "%s-runner-%s" (first .).Release.Name (last . | lower | replace "_" "-") | trimSuffix "-" }}
{{- end }}

{{/* Takes the name. */}}
{{- define "driftless.namespace" }}
---
# Deleting a namespace deletes all that is in it: states, the volume, running applies.
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    helm.sh/resource-policy: keep
{{- end }}

{{/* A Role, bound to the daemon and to any more accounts. Takes root, name, namespace, rules and runners. */}}
{{- define "driftless.grant" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .root.Release.Name }}-{{ .name }}
  namespace: {{ .namespace | quote }}
rules:
  {{- range .rules }}
  - {{ . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .root.Release.Name }}-{{ .name }}
  namespace: {{ .namespace | quote }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .root.Release.Name }}-{{ .name }} }
subjects:
  - { kind: ServiceAccount, name: {{ .root.Release.Name | quote }}, namespace: {{ .root.Release.Namespace | quote }} }
  {{- range .runners }}
  - { kind: ServiceAccount, name: {{ include "driftless.runnerAccount" (list $.root .) }}, namespace: {{ include "driftless.runnerNamespace" $.root | quote }} }
  {{- end }}
{{- end }}
