package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func echoes(names ...string) string {
	var code strings.Builder
	for _, name := range names {
		fmt.Fprintf(&code, "variable %[1]q { default = \"unset\" }\noutput %[1]q { value = jsonencode(var.%[1]s) }\n", name)
	}
	return code.String()
}

func TestVariablesArriveExactly(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		want := map[string]string{
			"big": "9223372036854775808", "nothing": "null", "nested": `{"a b":[1,true,{"c":null}]}`,
			"text": `"say \"hi\" ${x} %{y}\nand\\more é"`,
			"auto": `"auto"`, "file": `"file"`, "manifest": `"manifest"`, "shell": `"shell"`,
		}
		repo, d := converged(t, engine, files{
			"app/main.tf":       echoes("big", "nothing", "nested", "text", "auto", "file", "manifest", "shell"),
			"app/é.auto.tfvars": "auto = \"auto\"\nfile = \"auto\"\nmanifest = \"auto\"",
			"vars/prod.json":    "\ufeff{\"file\": \"file\",\r\n\"manifest\": \"file\"}",
			"app/driftless.hcl": `var_files = ["../vars/prod.json"]
env = { TF_VAR_shell = "shell", TF_VAR_auto = "shell" }
variables = {
  big      = 9223372036854775808
  nothing  = null
  nested   = { "a b" = [1, true, { c = null }] }
  text     = "say \"hi\" $${x} %%{y}\nand\\more é"
  manifest = "manifest"
  typo     = 1
}`,
		})
		got := d.Outputs("infra/app")
		for name, value := range want {
			if got[name] != value {
				t.Errorf("%s arrived as %s, want %s", name, got[name], value)
			}
		}
		mentions(t, strings.Join(d.Stack("infra/app").Warnings, "\n"), "app/driftless.hcl:9", "typo")

		repo.Push(files{"app/driftless.hcl": `var_files = ["x.tfvars"]`, "app/x.tfvars": "# a comment\rfile = <<T\rlast\rT"})
		if d.Converge(); d.Outputs("infra/app")["file"] != `"last\n"` {
			t.Errorf("an odd var file gave %q", d.Outputs("infra/app"))
		}
		repo.Push(files{"app/x.tfvars": "\nfile = ="})
		d.Sync()
		mentions(t, d.Stack("infra/app").Message, "app/x.tfvars:2")
	})
}

func TestEnvironmentIsBuilt(t *testing.T) {
	t.Parallel()
	dump := filepath.Join(t.TempDir(), "env")
	repo := rig.NewRepo(t)
	repo.Push(files{
		"app/driftless.hcl": "credentials = [\"cloud\"]\nenv = { FROM_MANIFEST = \"m\" }",
		"app/main.tf": fmt.Sprintf(`resource "terraform_data" "x" {
  provisioner "local-exec" { command = "{ env; cat \"$KEY_FILE\"; } > '%s'" }
}`, dump),
		"thief/driftless.hcl": `credentials = ["other"]`, "thief/main.tf": `output "x" { value = 1 }`,
	})
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply + `credentials = ["cloud"]`, Config: `
credentials "cloud" {
  env         = { FROM_SET = "from-the-set" }
  inherit_env = ["WORKLOAD_*"]
  files       = { KEY_FILE = "the key's content" }
}
credentials "other" { env = { OTHER = "not-for-this-source" } }`}.Daemon(t)
	d.Env = append(d.Env, "WORKLOAD_ROLE=inherited", "DAEMON_ONLY=private")
	d.Start().Converge("infra/app")
	env := rig.ReadFile(t, dump)
	mentions(t, env, "FROM_MANIFEST=m", "FROM_SET=from-the-set", "WORKLOAD_ROLE=inherited", "the key's content", "HOME="+d.DataDir, "CHECKPOINT_DISABLE=1")
	if strings.Contains(env, "DAEMON_ONLY") || strings.Contains(env, "OTHER=") {
		t.Fatalf("the engine got more than it was given:\n%s", env)
	}
	syncTo(t, d, "infra/thief", stack.Failed, stack.ReasonManifest, `"other"`, "does not allow")
}

func TestStackBlocksShareAModule(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		manifest := `module = "../app"
variables = { size = "small" }
stack "dev" {}
stack "prod" {
  workspace = "prod"
  variables = { size = %q }
}`
		repo, d := converged(t, engine, files{
			"app/main.tf": `variable "size" {}
resource "terraform_data" "x" { input = var.size }
output "is" { value = "${terraform.workspace} ${terraform_data.x.output}" }
output "id" { value = terraform_data.x.id }`,
			"live/driftless.hcl": fmt.Sprintf(manifest, "large"),
		})
		before := d.Outputs("infra/live:prod")
		repo.Push(files{"live/driftless.hcl": fmt.Sprintf(manifest, "huge")})
		d.Converge()
		dev, prod := d.Outputs("infra/live:dev"), d.Outputs("infra/live:prod")
		if dev["is"] != "default small" || prod["is"] != "prod huge" || prod["id"] != before["id"] {
			t.Fatalf("dev has %q and prod %q, after %q", dev, prod, before)
		}
	})
}

func TestWorkTreeIsTheRepositoryAndStays(t *testing.T) {
	t.Parallel()
	code := `variable "round" {}
resource "terraform_data" "x" {
  triggers_replace = var.round
  provisioner "local-exec" { command = "sh ./build.sh" }
}
output "built" { value = try(file(join("/", [replace("__", "_", "."), "build", "log"])), "") }`
	// The script reaches the rest of the repository in a way that cannot be read off the code.
	script := "cd ..; cat tools/word >> build/log"
	repo, d := converged(t, stack.Tofu, files{
		"tools/word": "x", "build/.keep": "", "a/main.tf": code, "a/build.sh": script, "a/driftless.hcl": "variables = { round = 1 }",
		"b/main.tf": code, "b/build.sh": script, "b/driftless.hcl": "variables = { round = 1 }",
	})
	repo.Push(files{"a/driftless.hcl": "variables = { round = 2 }"})
	d.Converge()
	d.Converge()
	if a, b := d.Outputs("infra/a")["built"], d.Outputs("infra/b")["built"]; a != "xx" || b != "x" {
		t.Fatalf("a has built %q and b %q", a, b)
	}
}

func TestSecondClaimantOfANameFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"z/driftless.hcl": `name = "db"`, "z/main.tf": w.thing("z")})
	repo.Push(files{"a/driftless.hcl": `name = "db"`, "a/main.tf": w.thing("a")})
	d.Sync()
	mentions(t, d.Expect("infra/a", stack.Failed, stack.ReasonManifest).Message, "a/driftless.hcl", "belongs to z")
	d.Expect("infra/db", stack.InSync, "")

	// The name lets its directory move.
	repo.Remove("a")
	repo.Git("mv", "z", "elsewhere")
	repo.Commit("move")
	d.Converge()
	w.expect("create z")
}
