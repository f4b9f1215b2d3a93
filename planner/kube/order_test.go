package kube

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"driftless/internal/rig"
	"driftless/planner/runner"
)

func TestWhatIsInjectedIntoAPodIsInheritedAndMasked(t *testing.T) {
	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"token": "web-identity\n"})
	o := order{Request: runner.Request{Env: map[string]string{"TOKEN_TTL": "manifest"}}}
	o.inherit([]string{
		"VAULT_TOKEN=injected", "AWS_WEB_IDENTITY_TOKEN_FILE=" + filepath.Join(dir, "token"), "AWS_STS_REGIONAL_ENDPOINTS=regional", "TOKEN_TTL=pod",
		"HOME=/home", "TF_CLI_ARGS_plan=-target=a.b", keyVariable + "=key", urlVariable + "=url", caVariable + "=ca",
	})
	want := []string{"AWS_STS_REGIONAL_ENDPOINTS", "AWS_WEB_IDENTITY_TOKEN_FILE", "TOKEN_TTL", "VAULT_TOKEN"}
	if got := slices.Sorted(maps.Keys(o.Request.Env)); !slices.Equal(got, want) {
		t.Errorf("the run gets %q", got)
	}
	if got := o.Request.Redactor().Text("injected web-identity regional " + o.Request.Env["TOKEN_TTL"]); got != "*** *** regional manifest" {
		t.Errorf("its log says %q", got)
	}
}
