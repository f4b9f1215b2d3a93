{{- if .Values.createNamespace }}
{{- include "driftless.namespace" (list .Release.Namespace true) }}
{{- end }}
{{- if and .Values.state.enabled .Values.state.createNamespace }}
{{- include "driftless.namespace" (list (include "driftless.stateNamespace" .) true) }}
{{- end }}
{{- /* Kept too: deleting it would end the applies that still run there. */}}
{{- if and .Values.runner.enabled .Values.runner.createNamespace }}
{{- include "driftless.namespace" (list (include "driftless.runnerNamespace" .) true) }}
{{- end }}
