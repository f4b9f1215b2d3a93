package backend

import (
	"encoding/json"
	"strings"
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
		{`{"type": "s3", "config": {"bucket": "b", "key": "k", "workspace_key_prefix": null}}`, "prod", "s3 bucket=b key=env:/prod/k"},
		{`{"type": "http", "config": {"address": null}}`, "", "http address=https://example.com/state"},
		{`{"type": "http", "config": {"address": "https://example.com/s?token=secret"}}`, "", "http address=https://example.com/s?" + stack.Location(digest("token=secret"))},
		{`{"type": "pg", "config": {"conn_str": "host=db password='a host=secret' dbname=tf"}}`, "", "pg database=tf schema=terraform_remote_state table=states server=db:5432"},
		{`{"type": "local", "config": {"path": "/a//b", "workspace_dir": "/w"}}`, "", "local /a/b"},
		{`{"type": "local", "config": {"path": "/a/b", "workspace_dir": "/w"}}`, "prod", "local /w/prod/terraform.tfstate"},
		{`{"type": "novel", "config": {"token": "secret"}}`, "", "novel settings=" + stack.Location(digest("token secret\n"))},
	} {
		if got := rig.Decode[Resolved](t, c.backend).Location(c.workspace, env); got != c.want {
			t.Errorf("%s is at %q, want %q", c.backend, got, c.want)
		}
	}
}

// Each group is one state, however it is written, and no two groups are the same one.
func TestOneStateHasOneLocation(t *testing.T) {
	env := map[string]string{"TF_CLOUD_ORGANIZATION": "acme", "PGHOST": "db"}
	groups := map[stack.Location]int{}
	for group, spellings := range [][]string{
		{`s3 prod {"bucket": "b", "key": "k"}`, `s3 prod {"bucket": "b", "key": "k", "workspace_key_prefix": "env:"}`, `s3 default {"bucket": "b", "key": "env:/prod/k"}`},
		{`s3 prod {"bucket": "b", "key": "k", "workspace_key_prefix": ""}`, `s3 default {"bucket": "b", "key": "prod/k"}`},
		{`s3 default {"bucket": "b", "key": "k"}`, `s3 default {"bucket": "b", "key": "k", "endpoints": {"s3": "https://s3.eu-west-1.amazonaws.com"}}`},
		{`s3 default {"bucket": "b", "key": "k", "endpoint": "minio:9000"}`, `s3 default {"bucket": "b", "key": "k", "endpoints": {"s3": "https://MinIO:9000/"}}`},
		{`gcs default {"bucket": "b", "prefix": "app"}`, `gcs default {"bucket": "b", "prefix": "/app/"}`},
		{`gcs prod {"bucket": "b", "prefix": "app"}`},
		{`azurerm prod {"storage_account_name": "a", "container_name": "c", "key": "k"}`, `azurerm default {"storage_account_name": "a", "container_name": "c", "key": "kenv:prod"}`},
		{`oss default {"bucket": "b"}`, `oss default {"bucket": "b", "prefix": "./env:/", "key": "terraform.tfstate"}`},
		{`cos prod {"bucket": "b", "prefix": "app"}`, `cos default {"bucket": "b", "prefix": "app/prod", "key": "terraform.tfstate"}`},
		{`oci prod {"namespace": "n", "bucket": "b"}`, `oci default {"namespace": "n", "bucket": "b", "key": "tf-state-env/prod/terraform.tfstate"}`},
		{`consul default {"path": "p", "address": "https://consul:8500"}`, `consul default {"path": "p", "address": "consul:8500", "scheme": "https"}`},
		{`kubernetes default {"secret_suffix": "s"}`, `kubernetes default {"secret_suffix": "s", "namespace": "default", "in_cluster_config": true}`},
		{`kubernetes prod {"secret_suffix": "s"}`},
		{
			`pg default {"conn_str": "postgres://a:x@db/tf?sslmode=disable"}`, `pg default {"conn_str": "postgresql://b@db:5432/tf", "schema_name": "terraform_remote_state"}`,
			`pg default {"conn_str": "user=b dbname = 'tf'"}`, `pg default {"conn_str": "postgres://tf@db"}`,
		},
		{`pg default {"conn_str": "postgres://db:5433/tf"}`},
		{`pg prod {"conn_str": "postgres://db/tf"}`},
		{
			`remote prod {"organization": "acme", "workspaces": {"name": null, "prefix": "app-"}}`, `cloud app-prod {"workspaces": {"tags": ["app"]}}`,
			`cloud default {"hostname": "app.terraform.io", "workspaces": {"name": "app-prod", "project": "p"}}`, `cloud app-prod {"workspaces": {"name": "app-prod"}}`,
		},
		{`cloud default {"hostname": "tfe.example.com", "workspaces": {"name": "app-prod"}}`},
	} {
		for i, spelling := range spellings {
			words := strings.SplitN(spelling, " ", 3)
			at := Resolved{words[0], rig.Decode[map[string]json.RawMessage](t, words[2])}.Location(words[1], env)
			if other, seen := groups[at]; seen != (i > 0) || seen && other != group {
				t.Errorf("%s is at %q", spelling, at)
			}
			groups[at] = group
		}
	}
}
