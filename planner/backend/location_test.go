package backend

import (
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestLocationNamesTheStateAndNoCredential(t *testing.T) {
	env := map[string]string{"TF_HTTP_ADDRESS": "https://me:secret@example.com/state"}
	for _, c := range []struct {
		backend, workspace string
		want               stack.Location
	}{
		{`{"type": "s3", "config": {"bucket": "b", "key": "k", "region": "r", "secret_key": "secret", "workspace_key_prefix": "p"}}`, "default", "s3 bucket=b key=k"},
		{`{"type": "s3", "config": {"bucket": "b", "key": "k", "workspace_key_prefix": null}}`, "prod", "s3 bucket=b key=k workspace=prod"},
		{`{"type": "http", "config": {"address": null}}`, "", "http address=https://example.com/state"},
		{`{"type": "http", "config": {"address": "https://example.com/s?token=secret"}}`, "", "http address=https://example.com/s?" + stack.Location(digest("token=secret"))},
		{`{"type": "pg", "config": {"conn_str": "host=db password='a secret'"}}`, "", "pg conn_str=host=db "},
		{`{"type": "local", "config": {"path": "/a//b", "workspace_dir": "/w"}}`, "", "local /a/b"},
		{`{"type": "local", "config": {"path": "/a/b", "workspace_dir": "/w"}}`, "prod", "local /w/prod/terraform.tfstate"},
		{`{"type": "novel", "config": {"token": "secret"}}`, "", "novel " + stack.Location(digest("token secret\n"))},
	} {
		if got := rig.Decode[Resolved](t, c.backend).Location(c.workspace, env); got != c.want {
			t.Errorf("%s is at %q, want %q", c.backend, got, c.want)
		}
	}
}
