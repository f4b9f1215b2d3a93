package kube_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/kube"
)

func TestExport(t *testing.T) {
	t.Parallel()
	cluster := rig.Kubernetes(t)
	cluster.CreateNamespace("apps")
	client, err := kube.Connect(cluster.Kubeconfig)
	rig.Check(t, err)
	outputs := stack.Values{
		"host":     {JSON: json.RawMessage(`"db.é\n\"x\""`)},
		"empty":    {JSON: json.RawMessage(`""`)},
		"ports":    {JSON: json.RawMessage(`[ 9223372036854775808, {"a": null} ]`)},
		"password": {JSON: json.RawMessage(`"hunter2"`), Sensitive: true},
	}
	export := func(id stack.ID, to stack.Export) error {
		return client.Export(t.Context(), id, to, []string{"apps"}, outputs)
	}
	expect := func(name string, want map[string]string) {
		t.Helper()
		if got := cluster.Secret("apps", name); !maps.Equal(got, want) {
			t.Errorf("Secret %s holds %q, want %q", name, got, want)
		}
	}
	version := func() string {
		return cluster.Kubectl("get", "secret/db", "--namespace", "apps", "--output", "jsonpath={.metadata.resourceVersion}")
	}

	rig.Check(t, export("infra/db", stack.Export{Namespace: "apps", Name: "db", Omit: []string{"password"}}))
	expect("db", map[string]string{"host": "db.é\n\"x\"", "empty": "", "ports": `[9223372036854775808,{"a":null}]`})

	only := stack.Export{Namespace: "apps", Name: "db", Include: []string{"password"}}
	rig.Check(t, export("infra/db", only))
	before := version()
	rig.Check(t, export("infra/db", only))
	if version() != before {
		t.Error("unchanged outputs were written again")
	}

	cluster.Kubectl("create", "secret", "generic", "theirs", "--namespace", "apps", "--from-literal=key=kept")
	for _, refused := range []struct {
		id   stack.ID
		to   stack.Export
		want string
	}{
		{"infra/db", stack.Export{Namespace: "default", Name: "db"}, "output_namespaces"},
		{"infra/db", stack.Export{Namespace: "apps", Name: "theirs"}, "not this stack's"},
		{"infra/other", stack.Export{Namespace: "apps", Name: "db"}, "not this stack's"},
		{"infra/db", stack.Export{Namespace: "apps", Name: "db", Include: []string{"hots"}}, `"hots"`},
	} {
		if err := export(refused.id, refused.to); err == nil || !strings.Contains(err.Error(), refused.want) {
			t.Errorf("%s to %v: got %v, want %q", refused.id, refused.to, err, refused.want)
		}
	}
	expect("theirs", map[string]string{"key": "kept"})
	expect("db", map[string]string{"password": "hunter2"})
	if cluster.Secret("default", "db") != nil {
		t.Error("a Secret was written outside the allowed namespaces")
	}

	cluster.Kubectl("annotate", "secret", "theirs", "-n", "apps", "--overwrite", "driftless/stack=infra/db")
	only.Name = "theirs"
	rig.Check(t, export("infra/db", only))
	expect("theirs", map[string]string{"password": "hunter2"})
}
