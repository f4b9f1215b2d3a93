package manifest_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"driftless/sources/manifest"
)

// faults maps a manifest in app/ to the start of its error, after the file's name.
func faults() map[string]string {
	all := map[string]string{
		"\naply = \"auto\"":                     `2: unknown key "aply"; the nearest valid key is "apply"`,
		"drift {\n  evry = \"1m\"\n}":           `2: unknown key "evry"; the nearest valid key is "every"`,
		`depends "a" {}`:                        `1: unknown key "depends"; the nearest valid key is "dependency"`,
		`hook "after_apply" { comand = ["x"] }`: `1: unknown key "comand"; the nearest valid key is "command"`,
		`drift = {}`:                            `1: drift is a block`,
		`env {}`:                                `1: env is not a block`,
		"drift {}\ndrift {}":                    `2: there can be only one drift block`,
		"stack \"a\" {}\nstack \"a\" {}":        `2: stack "a" is already defined on line 1`,
		"stack \"a\" {\n stack \"b\" {}\n}":     `2: unknown key "stack"`,
		`stack "a:b" {}`:                        `1: a stack's label`,
		`backend {}`:                            `1: backend takes one label`,
		"apply = ":                              `1: Invalid expression`,
		`apply = manual`:                        `1: this name cannot be used here`,
		`apply = "yes"`:                         `1: apply: must be "auto", "manual" or "never"`,
		`version = 1.10`:                        `1: version must be a string`,
		`version = "latest"`:                    `1: version must be a constraint`,
		`timeout = "1d"`:                        `1: timeout must be a duration`,
		`timeout = "0"`:                         `1: timeout must be more than zero`,
		`parallelism = 1.5`:                     `1: parallelism must be a whole number`,
		`parallelism = 0`:                       `1: parallelism must be at least 1`,
		`credentials = "aws"`:                   `1: credentials must be a list`,
		`credentials = [null]`:                  `1: credentials must be a list`,
		`allow_destroy = [""]`:                  `1: allow_destroy holds an empty string`,
		`name = "../other"`:                     `1: name: a name is words`,
		`name = "a:b"`:                          `1: name: a name cannot hold`,
		`workspace = "a/b"`:                     `1: workspace may hold`,
		`hook "later" { command = ["x"] }`:      `1: a hook's label must be "before_init", `,
		`hook "after_plan" { command = [] }`:    `1: command must start with the program`,
		`apply_window { schedule = "TZ=UTC" }`:  `1: schedule: a schedule has five fields`,
		`apply_window { schedule = "@daily" }`:  `1: duration is required`,
		`outputs { kubernetes_secret = "x" }`:   `1: kubernetes_secret must be "NAMESPACE/NAME"`,
		`dependency "a" {}`:                     `1: path is required`,

		"drift {\n every = \"1m\"\n schedule = \"@daily\"\n}":       `3: drift takes every or schedule`,
		"outputs {\n kubernetes_secret = \"a/b\"\n include = []\n}": `3: include is empty`,

		`module = "../.."`:                                  `1: module: the path "../.." leaves the repository`,
		"\nvar_files = [\"a/../../../x\"]":                  `2: var_files: the path "a/../../../x" leaves`,
		`backend_files = ["/etc/x"]`:                        `1: backend_files: the path "/etc/x" is absolute`,
		`watch = ["../../**"]`:                              `1: watch: the path "../../**" leaves`,
		`watch = ["["]`:                                     `1: watch: "[" is not a valid glob`,
		`var_files = ["..\\x"]`:                             `1: var_files: the path "..\\x" has a backslash`,
		`dependency "a" { path = "../../a" }`:               `1: dependency a: the path "../../a" leaves`,
		`module = "https://example.com/a"`:                  `1: module: write a path, or "git::URL`,
		`module = "git::https://example.com/a//../b"`:       `1: module: the subdirectory leaves`,
		`module = "git::https://example.com/a?ref=v1//b"`:   `1: module: only ref may follow`,
		`module = "git::https://example.com/a?sshkey=HUSH"`: `1: module: only ref may follow`,
		`module = "git::https://me:HUSH@example.com/a"`:     `1: module: the URL holds a password`,

		"variables = {\n a = 1\n a = 2\n}":              `3: variables: "a" is set twice`,
		"env = {\n A = 1\n A = 2\n}":                    `3: env: "A" is set twice`,
		`variables = merge({})`:                         `1: variables must be a map that is written out`,
		`variables = { "a b" = 1 }`:                     `1: "a b" cannot be the name of a variable`,
		"variables = {\n a = [\n HUSH]\n}":              `3: a variable can refer only to`,
		`variables = { a = dependency.net.vpc }`:        `1: a variable can refer only to`,
		`variables = { a = dependency.net.outputs.id }`: `1: there is no dependency "net"`,
		`variables = { a = file("x") }`:                 `1: file() cannot be used here; put the value in a credential set`,
		`variables = { a = range(secret.n) }`:           `1: Call to unknown function`,
		`variables = { a = tonumber("HUSH") }`:          `1: tonumber() cannot take these arguments`,
		`variables = { a = 1 / 0 }`:                     `1: a: a number is infinite`,
		`variables = { a = 1e999999999 }`:               `1: a number is infinite or out of range`,
		`timeout = 1e99999999`:                          `1: timeout must be a duration`,
		`credentials = [1e99999999]`:                    `1: a number is infinite or out of range`,
		`env = { A = secret.a }`:                        `1: this name cannot be used here`,
		`env = { "A=HUSH" = 1 }`:                        `1: env: a variable's name is`,
	}
	for _, name := range []string{
		"TF_DATA_DIR", "TF_CLI_ARGS", "TF_CLI_ARGS_apply", "TF_WORKSPACE", "TF_REATTACH_PROVIDERS", "DRIFTLESS_ENV",
		"TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR", "TF_LOG", "HOME",
	} {
		all[fmt.Sprintf(`env = { %s = "HUSH" }`, name)] = "1: env: " + name + " cannot be set"
	}
	return all
}

func TestFaults(t *testing.T) {
	for content, want := range faults() {
		_, err := manifest.Parse("infra", "app", []byte(content), manifest.Defaults{})
		if err == nil || !strings.HasPrefix(err.Error(), "app/driftless.hcl:"+want) || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%s\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestFaultsAreListedOnceAndInOrder(t *testing.T) {
	_, err := manifest.Parse("infra", ".", []byte("b = 1\nmodule = \"..\"\na = 1\nstack \"x\" {}\nstack \"y\" {}"), manifest.Defaults{})
	var places []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		places = append(places, strings.Fields(line)[0])
	}
	if !slices.Equal(places, []string{"driftless.hcl:1:", "driftless.hcl:2:", "driftless.hcl:3:"}) {
		t.Errorf("got %v", err)
	}
}

func TestComputingIsBounded(t *testing.T) {
	grow := func(step string) string {
		expr := `"x\"x"`
		for range 20 {
			expr = fmt.Sprintf(step, expr)
		}
		return expr
	}
	hundred := "[" + strings.Repeat("1,", 100) + "]"
	for name, expr := range map[string]string{
		"templates": grow(`[for a in [%s] : "${a}${a}${a}${a}${a}${a}"][0]`),
		"lists":     grow(`[for a in [%s] : [a, a, a, a, a, a]][0]`),
		"escapes":   grow(`jsonencode(jsonencode(%s))`),
		"join":      grow(`join(%s, ` + hundred + `)`),
		"loops":     strings.Repeat("[for a in "+hundred+" : ", 10) + "1" + strings.Repeat("]", 10),
		"failures":  strings.Repeat("[for a in "+hundred+" : ", 10) + "a.b" + strings.Repeat("]", 10),
	} {
		_, err := manifest.Parse("infra", ".", []byte("variables = { a = "+expr+" }"), manifest.Defaults{})
		if err == nil || (name != "failures" && !strings.Contains(err.Error(), "limit of 32 MiB")) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	var many strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&many, "stack \"s%d\" {}\n", i)
	}
	if _, err := manifest.Parse("infra", ".", []byte(many.String()), manifest.Defaults{}); !strings.Contains(fmt.Sprint(err), "limit of 1000 stack blocks") {
		t.Errorf("stacks: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f, "every-key.hcl"))
	for content := range faults() {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		specs, err := manifest.Parse("infra", "a/b", []byte(content), manifest.Defaults{})
		if err != nil && !strings.HasPrefix(err.Error(), "a/b/driftless.hcl:") {
			t.Errorf("the error has no place: %v", err)
		}
		for _, spec := range specs {
			for _, path := range slices.Concat(spec.VarFiles, spec.BackendFiles, spec.Watch, []string{spec.Module}) {
				if !fs.ValidPath(path) || spec.ID.Source() != "infra" {
					t.Errorf("%s: %q is not inside the repository", spec.ID, path)
				}
			}
			_, _ = manifest.Resolve(spec, nil, nil) // It may fail, but not panic.
		}
	})
}

func TestStackBlocksCannotMultiplyTheSharedSettings(t *testing.T) {
	text := "watch = [" + strings.Repeat(`"a",`, 25_000) + "]\n"
	for i := range 10 {
		text += fmt.Sprintf("stack s%d {}\n", i)
	}
	if _, err := manifest.Parse("s", "app", []byte(text), manifest.Defaults{}); err == nil || !strings.Contains(err.Error(), "200000 variables and other items") {
		t.Errorf("got %v", err)
	}
}
