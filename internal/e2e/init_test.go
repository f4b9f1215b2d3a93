package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"driftless/internal/rig"
)

func TestInitAdoptsARepository(t *testing.T) {
	t.Parallel()
	const backend = "terraform {\n  backend \"gcs\" { bucket = \"b\" }\n}\n"
	repo := rig.NewRepo(t)
	repo.Push(map[string]string{
		"prod/main.tf":           backend + `module "net" { source = "../modules/net" }`,
		"modules/net/main.tf":    `locals { name = terraform.workspace }`,
		"examples/basic/main.tf": backend,
		"live/terragrunt.hcl":    "",
	})
	says := func(command string, wants ...string) {
		t.Helper()
		cmd := exec.Command(rig.Binary(t), strings.Fields(command)...)
		cmd.Dir, cmd.Env = repo.Dir, rig.Env(t)
		out := rig.Must(t, cmd)
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s does not say %q:\n%s", command, want, out)
			}
		}
	}
	says("init --dry-run", "Would write a manifest in:\n  prod ")
	says("init", "Wrote a manifest in:\n  prod ", "uses terraform.workspace", "examples/basic", "not supported:\n  live\n")
	says("init", "0 new. Directories that were managed already: 1")
	says("validate", "1 valid, 0 with problems")
	says("affected modules/net/main.tf", "prod")
}
