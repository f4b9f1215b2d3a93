package module_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"driftless/internal/module"
	"driftless/internal/stack"
)

type files map[string]string

func (f files) try(engine stack.Engine) (*module.Module, error) {
	fsys := fstest.MapFS{"my app/README.md": {}}
	for name, content := range f {
		fsys["my app/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return module.Read(fsys, "my app", engine)
}

func (f files) read(t *testing.T, engine stack.Engine) *module.Module {
	t.Helper()
	m, err := f.try(engine)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func guarded(name, value string) string {
	return fmt.Sprintf("resource \"t\" %q {\n  lifecycle { prevent_destroy = %s }\n}\n", name, value)
}

func TestEachEngineReadsItsOwnFiles(t *testing.T) {
	code := files{
		"a.tf": guarded("a", "true"), "a.tofu": guarded("a", "false"), "a.tf.json": "{}", "b.tofu.json": "{}", "b.tf.json": "{}",
		".hidden.tf": "?", "c.tf~": "?", "#c.tf#": "?", "c.tfvars": "?", "sub.tf/main.tf": "?", "x.json": "?",
	}
	for engine, want := range map[stack.Engine]string{
		stack.Tofu:      "[a.tf.json a.tofu b.tofu.json] [{t.a false}]",
		stack.Terraform: "[a.tf a.tf.json b.tf.json] [{t.a true}]",
		"":              "[a.tf a.tf.json a.tofu b.tf.json b.tofu.json] [{t.a true}]",
	} {
		m := code.read(t, engine)
		expect(t, string(engine), fmt.Sprint(m.Files, m.Resources), want)
	}
	expect(t, "no code", files{}.read(t, "").Files, "[]")
}

func TestProtection(t *testing.T) {
	m := files{
		"main.tf": "\uFEFF" + strings.ReplaceAll(guarded("a", "true")+guarded("b", `"true"`)+guarded("c", "var.x")+guarded("d", "false")+
			guarded("off", "true")+guarded("on", "false")+guarded("stays", "true")+`data "t" "x" {}`, "\n", "\r\n"),
		"a_override.tf": guarded("off", "false") + guarded("on", "false") + "resource \"t\" \"stays\" {\n lifecycle {}\n}",
		"override.tf":   guarded("on", "true"),
		"j.tf.json":     `{"resource": {"j": {"a": {"lifecycle": {"prevent_destroy": true}}, "b": [{"lifecycle": [{"prevent_destroy": "${var.x}"}]}], "c": {}}}}`,
	}.read(t, stack.Tofu)
	expect(t, "resources", m.Resources, "[{j.a true} {j.b true} {j.c false} {t.a true} {t.b true} {t.c true} {t.d false} {t.off false} {t.on true} {t.stays true}]")
}

const s3 = "terraform {\n  backend \"s3\" {\n    bucket = \"b\"\n    key = var.key\n  }\n}\n"

func TestBackend(t *testing.T) {
	remote := `{"organization": "acme", "workspaces": {"name": "db"}}`
	for name, test := range map[string]struct {
		code files
		want string
	}{
		"constant settings": {files{"x.tf": s3}, `s3 my app/x.tf {"attributes":{"bucket":"b"}}`},
		"override":          {files{"x.tf": s3, "a_override.tf": "terraform {\n cloud {}\n}"}, `cloud my app/a_override.tf {}`},
		"tofu file":         {files{"x.tf": s3, "x.tofu": "terraform {\n backend gcs {}\n}"}, `gcs my app/x.tofu {}`},
		"json": {files{"x.tf.json": `{"terraform": {"backend": {"remote": ` + remote + `}}}`},
			`remote my app/x.tf.json {"attributes":{"organization":"acme"},"blocks":{"workspaces":{"attributes":{"name":"db"}}}}`},
	} {
		b := test.code.read(t, stack.Tofu).Backend
		settings, _ := json.Marshal(b.Settings)
		expect(t, name, strings.Join([]string{b.Type, b.File, string(settings)}, " "), test.want)
	}
}

func TestCallsAndVersions(t *testing.T) {
	m := files{
		"main.tf": `
terraform { required_version = ">= 1" }
terraform {
  encryption {}
}
variable "région" {}
provider "aws" {}
module "a" { source = "../a" }
module "b" {
  source  = "acme/b/aws"
  version = "1.0"
}`,
		"v.tf.json":   `{"terraform": {"required_version": "< 2"}}`,
		"override.tf": `module "b" { version = "2.0" }`,
	}.read(t, "")
	expect(t, "calls", m.Calls, "[{a ../a} {b acme/b/aws}]")
	expect(t, "local", []bool{m.Calls[0].Local(), m.Calls[1].Local()}, "[true false]")
	expect(t, "rest", fmt.Sprint(m.RequiredVersion, m.Variables, m.Providers, m.Encrypted, m.UsesWorkspace), "map[terraform:[>= 1 < 2] tofu:[>= 1 < 2]] [région] [aws] true false")
}

func TestEachEngineHasItsOwnConstraints(t *testing.T) {
	required := func(constraint string) string { return fmt.Sprintf("terraform { required_version = %q }", constraint) }
	const language = "language {\n compatible_with { opentofu = \">= 1.12\" }\n}"
	for want, code := range map[string]files{
		"map[terraform:[~> 1.15] tofu:[~> 1.11]]":     {"v.tf": required("~> 1.15"), "v.tofu": required("~> 1.11")},
		"map[tofu:[~> 1.11]]":                         {"v.tofu": required("~> 1.11")},
		"map[terraform:[~> 1.15] tofu:[>= 1.12 < 2]]": {"a.tf": required("~> 1.15"), "b.tofu": language, "c.tofu": required("< 2")},
	} {
		expect(t, "constraints", code.read(t, "").RequiredVersion, want)
	}
}

// Evaluating any of these would take the daemon's memory or overflow its stack.
func TestWhatIsNotWrittenOutIsNotEvaluated(t *testing.T) {
	loops := "1"
	for range 12 {
		loops = "[for i in [0,1,2,3,4,5,6,7,8,9] : " + loops + "]"
	}
	deep := "${" + strings.Repeat("(", 2_000_000) + "../"
	for _, code := range []files{
		{"x.tf": guarded("a", loops) + "module m { source = " + loops + " }"},
		{"x.tf": guarded("a", `"${"1e999999999" + 1}"`) + "module m { source = 1e999999999 }"},
		{"x.tf.json": `{"resource": {"t": {"a": {"lifecycle": {"prevent_destroy": "` + deep + `"}}}}, "module": {"m": {"source": 1e999999999}}}`},
	} {
		m := code.read(t, stack.Tofu)
		expect(t, "computed", fmt.Sprint(m.Resources, m.Calls, m.InitUsesVariables), "[{t.a true}] [{m }] true")
	}
}

func TestFaultsHaveFileAndLine(t *testing.T) {
	for want, code := range map[string]files{
		"my app/x.tf:2: ":      {"x.tf": "\nresource {"},
		"my app/x.tf:3: ":      {"x.tf": "\n\nresource \"t\" {}"},
		"my app/x.tf.json:2: ": {"x.tf.json": "{\n]"},
		"my app/y.tf:2: a module can have only one backend, and my app/x.tf": {"x.tf": s3, "y.tf": s3},
	} {
		if _, err := code.try(""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestInitDigest(t *testing.T) {
	const base = `
terraform {
  backend "s3" { bucket = "b" }
  required_providers {
    aws = { source = "hashicorp/aws", version = "5.0", configuration_aliases = [aws.x] }
  }
}
module "m" { source = "./m" }
locals { ref = "v1" }
resource "null_resource" "a" { count = 1 }
`
	digest := func(code string) string { return files{"main.tf": code}.read(t, stack.Tofu).InitDigest }
	for _, test := range []struct {
		old, now string
		again    bool
	}{
		{"count = 1", "count = 2", false},
		{`bucket = "b"`, `/* note */ bucket="b"`, false},
		{`"v1"`, `"v2"`, false},
		{"locals {", "resource \"aws_vpc\" \"a\" {}\nresource \"terraform_data\" \"a\" {}\ndata \"null_x\" \"a\" {}\nlocals {", false},
		{`"b"`, `"c"`, true},
		{"5.0", "5.1", true},
		{"hashicorp/", "acme/", true},
		{"./m", "./n", true},
		{`module "m"`, `module "n"`, true},
		{"count = 1", "provider = other.x", true},
		{"locals {", "check \"c\" {\ndata \"http\" \"a\" {}\n}\nlocals {", true},
		{"  required_providers", "  encryption {}\n  required_providers", true},
	} {
		if again := digest(strings.Replace(base, test.old, test.now, 1)) != digest(base); again != test.again {
			t.Errorf("%s to %s: init again is %t", test.old, test.now, again)
		}
	}
	computed := strings.Replace(base, `"./m"`, `"git::https://example.com/m?ref=${local.ref}"`, 1)
	if digest(computed) == digest(strings.Replace(computed, `"v1"`, `"v2"`, 1)) {
		t.Error("a local that a source is computed from does not count")
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{s3, guarded("a", "null"), `module "m" { source = 1e999999999 }`, `{"terraform":{"backend":{"x":null}}}`, `{"a":"${../"}`, `["../x"]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, name := range []string{"x.tf", "x.tf.json"} {
			if _, err := (files{name: code}).try(""); err != nil && !strings.HasPrefix(err.Error(), "my app/"+name+":") {
				t.Errorf("the error has no place: %v", err)
			}
		}
	})
}
