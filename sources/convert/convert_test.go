package convert_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"driftless/internal/rig"
	"driftless/sources/convert"
	"driftless/sources/manifest"
)

func try(yaml string, options convert.Options) ([]convert.Stack, error) {
	objects, err := convert.Read("in.yaml", strings.NewReader(yaml))
	if err != nil {
		return nil, err
	}
	return convert.Convert(objects, options)
}

func converted(t *testing.T, yaml string) []convert.Stack {
	t.Helper()
	stacks, err := try(yaml, convert.Options{StateNamespace: "vela-system"})
	rig.Check(t, err)
	return stacks
}

// describe says what a converted manifest means, a fact a line.
func describe(t *testing.T, s convert.Stack) string {
	specs, err := manifest.Parse("s", s.Dir, []byte(s.Files[manifest.FileName]), manifest.Defaults{})
	rig.Check(t, err)
	spec := specs[0]
	values, err := manifest.Resolve(spec, nil, map[string]string{"db_password": "from the set"})
	rig.Check(t, err)
	var text strings.Builder
	fmt.Fprintln(&text, s.Dir, spec.Engine, spec.Apply, spec.OnDelete, slices.Sorted(maps.Keys(s.Files)))
	fact := func(name string, value any) {
		if data := rig.Encode(t, value); !slices.Contains([]string{"null", `""`, "{}"}, data) {
			fmt.Fprintln(&text, " ", name, data)
		}
	}
	if spec.Remote != nil {
		fact("module", []string{spec.Remote.URL, spec.Remote.Ref, spec.Module})
	}
	fact("version", spec.Version)
	fact("workspace", spec.Workspace)
	fact("env", spec.Env)
	fact("variables", values)
	fact("backend", spec.Backend)
	fact("hooks", spec.Hooks)
	fact("outputs", spec.Export)
	for _, note := range s.Notes {
		fmt.Fprintf(&text, "  note %q %s\n", note.Field, strings.Join(strings.Fields(note.Text)[:4], " "))
	}
	return text.String()
}

func TestEachController(t *testing.T) {
	for _, name := range []string{"kubevela", "galleybytes", "crossplane"} {
		yaml := rig.ReadFile(t, "testdata/"+name+".yaml")
		stacks := converted(t, yaml)
		var got string
		for _, s := range stacks {
			got += describe(t, s)
		}
		if want := rig.ReadFile(t, "testdata/"+name+".txt"); got != want {
			t.Errorf("%s: got:\n%s\nwant:\n%s", name, got, want)
		}
		if all := rig.Encode(t, stacks); strings.Contains(all, "HUSH") {
			t.Errorf("%s: a secret was written: %s", name, all)
		}
		if windows := converted(t, "\uFEFF"+strings.ReplaceAll(strings.TrimSpace(yaml), "\n", "\r\n")); !reflect.DeepEqual(windows, stacks) {
			t.Errorf("%s, saved on Windows: got %+v", name, windows)
		}
	}
}

func TestCodeIsKept(t *testing.T) {
	for file, want := range map[string]string{
		"kubevela.yaml main.tf":              "variable \"tags\" {}\n",
		"galleybytes.yaml hooks/preplan.sh":  "#!/usr/bin/env bash\necho hello",
		"crossplane.yaml provider-config.tf": "provider \"random\" {}\n",
	} {
		input, name, _ := strings.Cut(file, " ")
		if got := converted(t, rig.ReadFile(t, "testdata/"+input))[0].Files[name]; got != want {
			t.Errorf("%s: got %q", file, got)
		}
	}
}

func configuration(metadata, spec string) string {
	return "apiVersion: terraform.core.oam.dev/v1beta2\nkind: Configuration\nmetadata: {" + metadata + "}\nspec: {" + spec + "}\n"
}

func TestNoCredentialIsWritten(t *testing.T) {
	for _, spec := range []string{
		`variable: {db: {host: h, password: HUSH}}`,
		`variable: {users: [{name: a, apiKey: HUSH}]}`,
		`variable: {db: '{"password": "HUSH"}'}`,
		`variable: {url: "postgres://app:HUSH@db.example.com/app"}`,
		`variable: {identity: "-----BEGIN RSA PRIVATE KEY-----HUSH"}`,
		`JobEnv: {DB_PASS: HUSH, TF_ENCRYPTION: HUSH}`,
		`backend: {inline: 'backend "s3" { sse_customer_key = "HUSH" }'}`,
		`backend: {inline: 'backend "cos" { secret_id = "HUSH" }'}`,
		`backend: {inline: 'backend "http" { client_private_key_pem = "HUSH" }'}`,
		`backend: {inline: 'backend "http" { address = "https://ci:HUSH@example.com/state" }'}`,
		`backend: {inline: 'backend "s3" { assume_role_with_web_identity = { web_identity_token = "HUSH" } }'}`,
		`backend: {inline: "backend \"kubernetes\" {\n exec { env = { TOKEN = \"HUSH\" } }\n}"}`,
	} {
		got := rig.Encode(t, converted(t, configuration("name: a", "hcl: x, "+spec)))
		if strings.Contains(got, "HUSH") || !strings.Contains(got, "looks like a secret") {
			t.Errorf("%s: got %s", spec, got)
		}
	}
	plain := `hcl: x, variable: {tags: {key: a}, url: "ssh://git@example.com/a"}, backend: {inline: 'backend "s3" { key = "a" }'}`
	if got := rig.Encode(t, converted(t, configuration("name: a", plain))); strings.Contains(got, "looks like a secret") {
		t.Errorf("a plain value was withheld: %s", got)
	}
}

func TestStateNamedByUID(t *testing.T) {
	options := convert.Options{StateNamespace: "runs", UIDSuffix: true}
	stacks, err := try(configuration("name: a, uid: 0a-1b", "hcl: x, backend: {secretSuffix: old}"), options)
	rig.Check(t, err)
	if got := describe(t, stacks[0]); !strings.Contains(got, `{"namespace":"runs","secret_suffix":"0a-1b"}`) {
		t.Errorf("got %s", got)
	}
	if _, err := try(configuration("name: a", "hcl: x"), options); !strings.Contains(fmt.Sprint(err), "no metadata.uid") {
		t.Errorf("without a UID: got %v", err)
	}
}

func faults() map[string]string {
	one := configuration("name: a", "hcl: x")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return map[string]string{
		"kind: Pod":                           "found nothing to convert",
		"- HUSH":                              "in.yaml, document 1 is not a Kubernetes object",
		"kind: Pod\n---\na:\n\tb: HUSH":       "in.yaml, document 2: yaml: line 2",
		"a: !!int HUSH":                       "in.yaml, document 1: yaml: cannot decode",
		bomb:                                  "excessive aliasing",
		strings.Repeat("[", 20_000):           "exceeded max depth",
		one + "---\n" + one:                   "document 2: Configuration a: it would share a directory",
		configuration("name: ../a", "hcl: x"): "no valid name",
		configuration("name: a", ""):          "either spec.hcl or spec.remote",

		"a: 1\n--- password: HUSH":                                           "document separator: ...",
		inJSON("a", `"hcl": "x", "variable": {"n": [1e999999]}`):             "out of range",
		configuration("name: a", "hcl: x, backend: {inline: 'backend {'}"):   "spec.backend.inline:1: ",
		configuration("name: a", "hcl: x, backend: {backendType: s3}"):       "no settings for the backendType",
		configuration("name: a", "remote: 'git@example.com:a', path: ../.."): "leaves the remote repository",
	}
}

func TestFaults(t *testing.T) {
	all := faults()
	all[strings.Repeat(" ", 32<<20+1)] = "limit of 32 MiB"
	for yaml, want := range all {
		if _, err := try(yaml, convert.Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%.200s\n got %v\nwant %s", yaml, err, want)
		}
	}
}

func TestEveryDocumentIsReadHoweverItWasSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		configuration("name: a", "hcl: é") + "\r\n---\r\n# none\r\n---\r\n" + configuration("name: b", "hcl: é"))
	rig.Check(t, err)
	for name, content := range map[string]string{
		"by PowerShell": wide,
		"with CR":       "---\r" + configuration("name: a", "hcl: é") + "\r---\r" + configuration("name: b", "hcl: é"),
		"by jq":         inJSON("a", `"hcl": "é", "backend": { }`) + inJSON("b", `"hcl": "\u00e9"`),
	} {
		if stacks := converted(t, content); len(stacks) != 2 || stacks[1].Dir != "b" || stacks[1].Files["main.tf"] != "é" {
			t.Errorf("%s: got %v", name, stacks)
		}
	}
}

func inJSON(name, spec string) string {
	return fmt.Sprintf("{\n\t\"apiVersion\": \"terraform.core.oam.dev\\/v1beta2\", \"kind\": \"Configuration\", \"metadata\": {\"name\": %q}, \"spec\": {%s}\n}\n", name, spec)
}

func TestWriteReplacesNothing(t *testing.T) {
	stacks, dir := converted(t, rig.ReadFile(t, "testdata/kubevela.yaml")), t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"prod/db/main.tf": "mine"})
	if convert.Write(dir, stacks) == nil || rig.ReadFile(t, filepath.Join(dir, "prod/db/main.tf")) != "mine" || rig.Exists(filepath.Join(dir, "dev")) {
		t.Error("something was written")
	}
	dir = t.TempDir()
	rig.Check(t, convert.Write(dir, stacks))
	if got := rig.ReadFile(t, filepath.Join(dir, "dev/db", manifest.FileName)); got != stacks[1].Files[manifest.FileName] {
		t.Errorf("got %s", got)
	}
}

func FuzzConvert(f *testing.F) {
	for yaml := range faults() {
		f.Add(yaml)
	}
	for _, name := range []string{"kubevela", "galleybytes", "crossplane"} {
		f.Add(rig.ReadFile(f, "testdata/"+name+".yaml"))
	}
	f.Fuzz(func(t *testing.T, yaml string) {
		stacks, _ := try(yaml, convert.Options{})
		for _, s := range stacks {
			for name := range s.Files {
				if !filepath.IsLocal(filepath.Join(s.Dir, name)) {
					t.Errorf("%s/%s is outside the directory", s.Dir, name)
				}
			}
		}
	})
}
