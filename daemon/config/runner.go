package config

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"driftless/internal/hclfile"
)

func (l *loader) readRunner(b *hclfile.Body) {
	label(b, "kubernetes")
	r := &KubernetesRunner{}
	b.Text("namespace", &r.Namespace)
	b.Text("image", &r.Image)
	b.Require("namespace", "image")
	baseURL(b, "daemon_url", &r.DaemonURL)
	if r.DaemonURL = cmp.Or(r.DaemonURL, l.cfg.PublicURL); r.DaemonURL == "" || l.cfg.Listen == "" {
		b.Fail("", "Jobs must reach the daemon; set daemon_url to the URL at which pods reach its listen address")
	}
	b.Text("service_account", &r.ServiceAccount)
	b.Map("service_accounts", &r.ServiceAccounts)
	for _, set := range slices.Sorted(maps.Keys(r.ServiceAccounts)) {
		l.credentialSet(b, "service_accounts", set)
	}
	quantities(b, "requests", &r.Requests)
	quantities(b, "limits", &r.Limits)
	b.Map("node_selector", &r.NodeSelector)
	b.Map("labels", &r.Labels)
	b.Map("annotations", &r.Annotations)
	b.Strings("image_pull_secrets", &r.ImagePullSecrets)
	b.Blocks("toleration", func(block *hclfile.Body) {
		var t Toleration
		block.Text("key", &t.Key)
		hclfile.OneOf(block, "operator", &t.Operator, "Equal", "Exists")
		block.String("value", &t.Value)
		hclfile.OneOf(block, "effect", &t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		r.Tolerations = append(r.Tolerations, t)
	})
	l.cfg.Runner = r
}

func quantities(b *hclfile.Body, key string, into *map[string]string) {
	b.Map(key, into)
	for _, name := range slices.Sorted(maps.Keys(*into)) {
		if _, err := resource.ParseQuantity((*into)[name]); err != nil {
			b.Fail(key, `%s: %s must be a Kubernetes quantity, such as "500m" or "2Gi"`, key, name)
		}
	}
}
