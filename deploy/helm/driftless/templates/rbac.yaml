apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "driftless.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}

{{- $runners := list }}
{{- if .Values.runner.enabled }}
{{- $accounts := set (deepCopy .Values.runner.serviceAccounts) "" (dict "annotations" .Values.runner.serviceAccountAnnotations) }}
{{- range $set, $account := $accounts }}
{{- $runners = append $runners $set }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "driftless.runnerAccount" (list $ $set) }}
  namespace: {{ include "driftless.runnerNamespace" $ | quote }}
  {{- with ($account).annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- include "driftless.grant" (dict "root" . "name" "runs" "namespace" (include "driftless.runnerNamespace" .) "rules" (list
  "{ apiGroups: [batch], resources: [jobs], verbs: [create, list, delete, deletecollection] }"
  "{ apiGroups: [''], resources: [pods], verbs: [list] }"
  "{ apiGroups: [''], resources: [secrets], verbs: [create, patch, delete, deletecollection] }")) }}
{{- end }}

{{- if .Values.state.enabled }}
{{- include "driftless.grant" (dict "root" . "name" "state" "namespace" (include "driftless.stateNamespace" .) "runners" $runners "rules" (list
  "{ apiGroups: [''], resources: [secrets], verbs: [get, list, create, update, delete] }"
  "{ apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }")) }}
{{- end }}

{{- range .Values.outputNamespaces }}
{{- include "driftless.grant" (dict "root" $ "name" "outputs" "namespace" . "rules" (list
  "{ apiGroups: [''], resources: [secrets], verbs: [get, create, update] }")) }}
{{- end }}
