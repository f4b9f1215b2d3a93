{{- if .Values.createNamespace }}
{{- include "driftless.namespace" .Release.Namespace }}
{{- end }}
{{- if and .Values.state.enabled .Values.state.createNamespace }}
{{- include "driftless.namespace" (include "driftless.stateNamespace" .) }}
{{- end }}
{{- if and .Values.runner.enabled .Values.runner.createNamespace }}
{{- include "driftless.namespace" (include "driftless.runnerNamespace" .) }}
{{- end }}
