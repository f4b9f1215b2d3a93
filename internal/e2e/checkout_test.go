package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
)

func TestCommandsInACheckout(t *testing.T) {
	t.Parallel()
	const code = `resource "terraform_data" "x" {}`
	repo := rig.NewRepo(t)
	repo.Write(map[string]string{
		"README.md":             "",
		"prod/driftless.hcl":    "credentials = [\"aws\"]\nstack \"eu\" {}\nstack \"us\" {}",
		"prod/main.tf":          `module "app" { source = "../modules/app" }`,
		"preprod/driftless.hcl": "", "preprod/main.tf": code,
		"modules/app/main.tf": code,
		"bad/a/driftless.hcl": "\naply = \"auto\"",
		"bad/b/driftless.hcl": `name = "twin"`, "bad/b/main.tf": code,
		"bad/c/driftless.hcl": `name = "twin"`, "bad/c/main.tf": code,
		"bad/d/driftless.hcl": "", "bad/d/main.tf": "\n\nresource {",
		"vendor/lib/.git": "gitdir: elsewhere", "vendor/lib/driftless.hcl": "not a stack of ours",
	})
	elsewhere := t.TempDir()
	rig.WriteFiles(t, elsewhere, map[string]string{
		"config.hcl": "source \"infra\" {\n  url = \"https://git.example.com/infra.git\"\n  paths = [\"prod\"]\n  defaults { watch = [\"../README.md\"] }\n}",
		"wrong.hcl":  "workerz = 1",
	})
	config := "--config=" + filepath.Join(elsewhere, "config.hcl")
	for _, c := range []struct {
		dir, args, stdout string
		stderr            []string
		code              int
	}{
		{".", "validate prod", "Stacks: 2 valid, 0 with problems.\n", nil, 0},
		{"preprod", "validate --json", `{"stacks":["preprod"],"problems":[]}`, nil, 0},
		{".", "validate", "Stacks: 3 valid, 4 with problems.\n", []string{"bad/a/driftless.hcl:2", "bad/d/main.tf:3", "bad/c claims the name twin"}, 1},
		{".", "validate modules", "", []string{"no driftless.hcl under modules"}, 1},
		{".", "validate " + config, "The configuration is valid.\nStacks: 0 valid, 2 with problems.\n", []string{`does not allow the credentials "aws"`}, 1},
		{elsewhere, "validate --config wrong.hcl", "", []string{"wrong.hcl:1"}, 1},
		{elsewhere, "inputs " + repo.Dir + "/prod", "modules/app/main.tf\nprod/driftless.hcl\nprod/main.tf\n", nil, 0},
		{".", "inputs modules/app", "", []string{"has no driftless.hcl"}, 1},
		{".", "inputs bad/d", "", []string{"bad/d/main.tf:3"}, 1},
		{".", "affected modules/app/deleted.tf", "prod:eu\nprod:us\n", []string{"bad/a/driftless.hcl:2"}, 0},
		{"modules", "affected . ../preprod/driftless.hcl", "preprod\nprod:eu\nprod:us\n", nil, 0},
		{".", "affected " + repo.Dir + "/preprod/main.tf bad/a/x.tf", "bad/a\npreprod\n", nil, 0},
		{".", "affected --json README.md", `{"stacks":[]}`, nil, 0},
		{".", "affected README.md " + config, "prod:eu\nprod:us\n", nil, 0},
		{".", "affected ../x", "", []string{"outside the checkout"}, 1},
	} {
		command := exec.Command(rig.Binary(t), strings.Fields(c.args)...)
		command.Dir, command.Env = c.dir, rig.Env(t)
		if !filepath.IsAbs(c.dir) {
			command.Dir = filepath.Join(repo.Dir, c.dir)
		}
		got := rig.Run(t, command)
		if strings.Contains(c.args, "--json") {
			got.Stdout = strings.Join(strings.Fields(got.Stdout), "")
		}
		if got.Stdout != c.stdout || got.Code != c.code {
			t.Errorf("%s: got %+v, want %q and exit code %d", c.args, got, c.stdout, c.code)
		}
		for _, part := range c.stderr {
			if !strings.Contains(got.Stderr, part) {
				t.Errorf("%s: no %q in: %s", c.args, part, got.Stderr)
			}
		}
	}
}
