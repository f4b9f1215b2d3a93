apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "driftless.metadata" . | nindent 2 }}
data:
  config.hcl: |
    # Below the volume's top, which belongs to root.
    data_dir       = "/var/lib/driftless/data"
    listen         = ":8420"
    metrics_listen = ":9420"
    shutdown_grace = "{{ int .Values.shutdownGraceSeconds }}s"
    {{- with .Values.outputNamespaces }}

    output_namespaces = {{ toJson . }}
    {{- end }}
    {{- if .Values.state.enabled }}

    default_backend "kubernetes" {
      in_cluster_config = true
      namespace         = {{ include "driftless.stateNamespace" . | quote }}
      secret_suffix     = stack.slug
    }
    {{- end }}
    {{- if .Values.runner.enabled }}

    runner "kubernetes" {
      namespace          = {{ include "driftless.runnerNamespace" . | quote }}
      image              = {{ .Values.runner.image | default (include "driftless.image" .) | quote }}
      image_pull_secrets = {{ toJson .Values.runner.imagePullSecrets }}
      daemon_url         = "http{{ if .Values.tls }}s{{ end }}://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:8420"
      service_account    = {{ include "driftless.runnerAccount" (list . "") | quote }}
      service_accounts = {
        {{- range $set, $_ := .Values.runner.serviceAccounts }}
        {{ quote $set }} = {{ include "driftless.runnerAccount" (list $ $set) | quote }}
        {{- end }}
      }
      {{- with .Values.runner.config }}
      {{- . | nindent 6 }}
      {{- end }}
    }
    {{- end }}
    {{- with .Values.config }}
    {{ . | nindent 4 }}
    {{- end }}
