package manifest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/manifest"
)

func parse(t testing.TB, dir, content string) []stack.Spec {
	t.Helper()
	specs, err := manifest.Parse("infra", dir, []byte(content), manifest.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func expectJSON(t *testing.T, got any, want string) {
	t.Helper()
	if text, err := json.Marshal(got); err != nil || string(text) != want {
		t.Errorf("got  %s (%v)\nwant %s", text, err, want)
	}
}

func TestAnEmptyFileIsAManifest(t *testing.T) {
	want := []stack.Spec{{
		ID: "infra", Dir: ".", Module: ".", Apply: stack.ApplyAuto, FirstApply: stack.FirstApprove, OnDelete: stack.DeleteApprove,
		Timeout: time.Hour, Parallelism: 10, Drift: stack.Drift{Every: 10 * time.Minute, Correct: true},
	}}
	if got := parse(t, ".", ""); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryKey(t *testing.T) {
	got := parse(t, "envs/prod", fixture(t, "every-key.hcl"))[0]
	variables := got.Variables
	got.Variables = nil
	want := stack.Spec{
		ID: "infra/prod/db", Dir: "envs/prod", Module: "app", Engine: stack.Terraform, Version: "~> 1.11", Workspace: "prod",
		Apply: stack.ApplyManual, FirstApply: stack.FirstAuto, OnDelete: stack.DeleteKeep, AllowDestroy: []string{"aws_instance.*"},
		Timeout: 90 * time.Minute, Parallelism: 3,
		Drift:       stack.Drift{Schedule: "0 * * * 7", Ignore: []string{"aws_autoscaling_group.web"}},
		Windows:     []stack.Window{{Schedule: "CRON_TZ=Europe/Paris 0 9 * * 1-5", Duration: 8 * time.Hour}},
		Credentials: []string{"aws-prod"}, Env: map[string]string{"AWS_REGION": "eu-west-1", "TF_VAR_n": "2"},
		VarFiles: []string{"envs/prod/été 1.tfvars"}, Watch: []string{"scripts/**"}, BackendFiles: []string{"envs/prod.tfbackend"},
		Dependencies: []stack.Dependency{{Name: "net", Dir: "envs/network", Label: "shared"}},
		Backend: &stack.Backend{Type: "remote", Settings: stack.Settings{
			Attributes: map[string]json.RawMessage{"organization": []byte(`"acme"`)},
			Blocks:     map[string]stack.Settings{"workspaces": {Attributes: map[string]json.RawMessage{"name": []byte(`"db"`)}}},
		}},
		Hooks:  []stack.Hook{{Point: stack.AfterApply, Command: []string{"./smoke-test.sh", "-v"}}},
		Export: &stack.Export{Namespace: "apps", Name: "db-conn", Include: []string{"host"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	expectJSON(t, variables["motd"], `{"source":"\u003c\u003c-END\n    bonjour à\n    tous\n  END","file":"envs/prod/driftless.hcl","line":28}`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := fixture(t, "every-key.hcl")
	for name, content := range map[string]string{
		"CR":   strings.ReplaceAll(clean, "\n", "\r"),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean,
		"tabs": strings.ReplaceAll(clean, " = ", "\t=\t"), "no final newline": strings.TrimSpace(clean),
	} {
		if got, want := parse(t, "é t/é", content), parse(t, "é t/é", clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLayers(t *testing.T) {
	file, err := hclfile.Parse("config.hcl", []byte(`
apply     = "manual"
var_files = ["common.tfvars"]
env       = { A = "source", B = "source" }
drift { correct = false }
hook "before_plan" { command = ["lint"] }
hook "after_apply" { command = ["source"] }`))
	if err != nil {
		t.Fatal(err)
	}
	var defaults manifest.Defaults
	if err := hclfile.Decode(file, nil, func(b *hclfile.Body) { defaults = manifest.ReadDefaults(b) }); err != nil {
		t.Fatal(err)
	}
	before := defaults.Digest()
	specs, err := manifest.Parse("infra", "app", []byte(`
env       = { B = "file" }
variables = { size = 1, team = "data" }
backend "s3" { bucket = "b" }
dependency "net" { path = "../net" }
stack "prod" {
  env       = { C = "prod" }
  variables = { size = 2 }
  drift { every = 0 }
  backend "s3" { key = "prod" }
  hook "after_apply" { command = ["prod"] }
}
stack "dev" {
  apply     = "auto"
  var_files = []
  backend "local" {}
  dependency "net" { stack = "shared" }
}`), defaults)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range specs {
		got = append(got, fmt.Sprintln(s.ID, s.Apply, s.VarFiles, s.Env, s.Drift, s.Hooks, s.Dependencies,
			s.Variables["size"].Source, len(s.Variables), s.Backend.Type, len(s.Backend.Attributes)))
	}
	want := []string{
		"infra/app:prod manual [app/common.tfvars] map[A:source B:file C:prod] {0s  false []} [{before_plan [lint]} {after_apply [prod]}] [{net net prod }] 2 2 s3 2\n",
		"infra/app:dev auto [] map[A:source B:file] {10m0s  false []} [{before_plan [lint]} {after_apply [source]}] [{net net shared }] 1 2 local 0\n",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if defaults.Digest() != before || before == (manifest.Defaults{}).Digest() {
		t.Error("the defaults were changed by their use, or have no digest of their own")
	}
}

func TestRemoteModules(t *testing.T) {
	for source, want := range map[string]string{
		"git::https://example.com/a/b.git//x/y?ref=v1+b&depth=1": "https://example.com/a/b.git v1+b .driftless-module/x/y",
		"git::ssh://git@example.com:22/a.git":                    "ssh://git@example.com:22/a.git  .driftless-module",
		"git::git@example.com:a/b.git//x?ref=team/fix":           "git@example.com:a/b.git team/fix .driftless-module/x",
		"git::file:///srv/a//x":                                  "file:///srv/a  .driftless-module/x",
	} {
		spec := parse(t, "app", fmt.Sprintf("module = %q", source))[0]
		if got := spec.Remote.URL + " " + spec.Remote.Ref + " " + spec.Module; got != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestADirectoryIsNoGlob(t *testing.T) {
	expectJSON(t, parse(t, "a[1]/b", `watch = ["../*.sh"]`)[0].Watch, `["a\\[1\\]/*.sh"]`)
}

func BenchmarkParse(b *testing.B) {
	content := fixture(b, "every-key.hcl")
	for b.Loop() {
		parse(b, "envs/prod", content)
	}
}
