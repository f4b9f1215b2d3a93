package adopt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/sources/adopt"
	"driftless/sources/manifest"
)

func backend(kind, settings string) string {
	return fmt.Sprintf("terraform {\n  backend %q {\n%s\n  }\n}\n", kind, settings)
}

func s3() string { return backend("s3", "bucket = \"b\"\nkey = \"k\"") }

func survey(t *testing.T, files map[string]string) (dir string, findings []adopt.Finding) {
	t.Helper()
	dir = t.TempDir()
	rig.WriteFiles(t, dir, files)
	findings, err := adopt.Survey(os.DirFS(dir))
	rig.Check(t, err)
	return dir, findings
}

func expect(t *testing.T, findings []adopt.Finding, describe func(adopt.Finding) string, want string) {
	t.Helper()
	var got strings.Builder
	for _, found := range findings {
		got.WriteString("\n" + strings.TrimSpace(found.Dir+" "+describe(found)))
	}
	if got.String() != want {
		t.Errorf("got:%s\nwant:%s", &got, want)
	}
}

func TestWhatEachDirectoryIs(t *testing.T) {
	_, findings := survey(t, map[string]string{
		"app/main.tf":                        s3() + `module "a" { source = "../shared" }`,
		"app/.terraform/modules/x/main.tf":   s3(),
		"app/test/main.tf":                   s3() + `module "a" { source = "../" }`,
		"broken/main.tf":                     "\nresource {",
		"done/driftless.hcl":                 `module = "../used"`,
		"envs/test/main.tf":                  s3(),
		"generated/main.tf":                  backend("s3", `key = "$application/state"`),
		"library/main.tf":                    `variable "a" {}`,
		"live/terragrunt.hcl":                "",
		"live/db/terragrunt.hcl":             `terraform { source = "${get_repo_root()}/unit-code//db" }`,
		"local-state/main.tf":                "variable \"a\" {}\nprovider \"aws\" {}",
		"modules/net/main.tf":                s3(),
		"modules/net/examples/basic/main.tf": `provider "aws" {}`,
		"other/.git":                         "gitdir: ../.git/modules/other",
		"other/main.tf":                      s3(),
		"shared/main.tf":                     s3(),
		"templates/{{name}}/main.tf":         "{{ broken }}",
		"unit-code/db/main.tf":               backend("s3", ""),
		"used/main.tf":                       s3(),
		"web/prod/main.tf.json":              `{"terraform": {"backend": {"gcs": {"bucket": "b"}}}}`,
		"web/test/main.tofu":                 s3(),
	})
	expect(t, findings, func(f adopt.Finding) string { return string(f.Kind) + " " + f.Reason[:min(len(f.Reason), 33)] }, `
app root
app/test skipped it is in a folder named "test"
broken unreadable broken/main.tf:2: Unclosed config
done managed
envs/test root
generated skipped its backend holds a placeholder,
live/db terragrunt
local-state no_backend
modules/net skipped it is in a folder of modules
shared skipped it is called as a module by app
unit-code/db skipped it is the source of a Terragrunt
used managed
web/prod root
web/test root`)
}

func TestEngine(t *testing.T) {
	engine := func(f adopt.Finding) string { return string(f.Engine) }
	terraformLock := `provider "registry.terraform.io/hashicorp/aws" {}`
	_, findings := survey(t, map[string]string{
		"a/x.tf": s3(), "a/.terraform.lock.hcl": terraformLock,
		"b/x.tf": s3(), "b/.terraform.lock.hcl": "# Maintained by \"tofu init\".\n" + terraformLock,
		"c/x.tofu": s3(), "c/.terraform.lock.hcl": terraformLock,
		"d/e/x.tf": s3(), "d/.opentofu-version": "1.11.5",
		"f/x.tf": "terraform {\n cloud {}\n}",
		"g/x.tf": s3(),
	})
	expect(t, findings, engine, "\na terraform\nb tofu\nc tofu\nd/e tofu\nf terraform\ng")

	_, findings = survey(t, map[string]string{"a/x.tf": s3(), "b/x.tf": s3(), "b/.terraform.lock.hcl": terraformLock})
	expect(t, findings, engine, "\na terraform\nb terraform")
}

func TestWarnings(t *testing.T) {
	_, findings := survey(t, map[string]string{
		"clean/x.tf": s3(), "clean/terraform.tfvars": "", "clean/a.auto.tfvars.json": "{}",
		"deep/x.tf": s3() + `module "m" { source = "./m" }`, "deep/m/x.tf": `locals { a = terraform.workspace }`,
		"local/x.tf":   backend("local", ""),
		"named/x.tf":   backend("remote", "organization = \"o\"\nworkspaces { name = \"n\" }") + `locals { a = terraform.workspace }`,
		"partial/x.tf": backend("s3", `bucket = "b"`),
		"prefix/x.tf":  backend("remote", "organization = \"o\"\nworkspaces { prefix = \"p\" }"),
		"vars/x.tf":    s3(), "vars/prod.tfvars": "",
	})
	expect(t, findings, func(f adopt.Finding) string {
		what, _, _ := strings.Cut(strings.Join(f.Warnings, " & "), ";")
		return what
	}, `
clean
deep the code uses terraform.workspace and none is set
local the state is a local file, which the daemon does not have
named
partial the s3 backend has no constant key
prefix the backend names several workspaces and none is set
vars the engine does not read prod.tfvars by itself`)
}

func TestWriteAddsManifestsOnce(t *testing.T) {
	dir, findings := survey(t, map[string]string{"mon été/x.tofu": s3(), "modules/m/x.tf": s3()})
	root, err := os.OpenRoot(dir)
	rig.Check(t, err)
	defer root.Close()
	rig.Check(t, adopt.Write(root, findings))

	specs, err := manifest.Parse("s", "d", []byte(rig.ReadFile(t, filepath.Join(dir, "mon été", manifest.FileName))), manifest.Defaults{})
	if err != nil || specs[0].Apply != stack.ApplyManual || specs[0].Engine != stack.Tofu {
		t.Errorf("got %+v, %v", specs, err)
	}
	if adopt.Write(root, findings) == nil {
		t.Error("a manifest was replaced")
	}
	findings, err = adopt.Survey(os.DirFS(dir))
	rig.Check(t, err)
	expect(t, findings, func(f adopt.Finding) string { return string(f.Kind) }, "\nmodules/m skipped\nmon été managed")
}
