package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestSecretsReachOnlyTheEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app, canary = "infra/app", "canary"
		// The engine is called through a script that notes its arguments.
		bin := t.TempDir()
		argv := filepath.Join(bin, "argv")
		rig.WriteFiles(t, bin, files{string(engine): fmt.Sprintf("#!/bin/sh\necho \"$@\" >> '%s'\nexec '%s' \"$@\"\n", argv, filepath.Join(rig.EngineDir(t), string(engine)))})
		repo := rig.NewRepo(t)
		config := func(round string) string {
			return fmt.Sprintf(`engine {
  default = %[1]q
  dirs    = [%[2]q]
}
source "infra" {
  url         = %[3]q
  credentials = ["set"]
  %[4]s
}
source "down" { url = "http://user:canary-url@127.0.0.1:%[5]d/repo.git" }
credentials "set" {
  env     = { CLOUD_KEY = "canary-env-%[6]s", TF_VAR_token = "canary-var-%[6]s" }
  secrets = { password = "canary-secret-%[6]s" }
}`, engine, bin, repo.Dir, rig.AutoFirstApply, rig.FreePort(t), round)
		}
		code := func(variable, command string) files {
			return files{"app/main.tf": `variable "token" {}
variable "password" {` + variable + `}
resource "terraform_data" "secret" { input = var.password }
resource "terraform_data" "copy" { input = terraform_data.secret.output }
resource "terraform_data" "token" { input = "Bearer ${var.token}" }
resource "terraform_data" "run" {
  provisioner "local-exec" { command = "echo $CLOUD_KEY $TF_VAR_token; ` + command + `" }
}
output "unmarked" { value = terraform_data.token.output }
output "marked" {
  value     = "${join("", ["can", "ary"])}-output"
  sensitive = true
}`}
		}
		repo.Write(files{"app/driftless.hcl": "credentials = [\"set\"]\nvariables = { password = secret.password }"})
		repo.Push(code("type = number", "false"))
		d := rig.NewDaemon(t, config("old")).Start()
		look := func() {
			t.Helper()
			shown := d.Log() + d.Metrics() + rig.ReadFile(t, argv)
			for _, args := range [][]string{{"status", "--json"}, {"runs", "--json"}, {"plan", app, "--json"}, {"outputs", app, "--json"}, {"snapshots", "diff", app}} {
				result := d.Run(args...)
				shown += result.Stdout + result.Stderr
			}
			stored, _ := filepath.Glob(filepath.Join(d.DataDir, "driftless.db*"))
			logs, _ := filepath.Glob(filepath.Join(d.DataDir, "logs", "*"))
			for _, file := range append(stored, logs...) {
				shown += rig.ReadFile(t, file)
			}
			if at := strings.Index(shown, canary); at >= 0 {
				t.Fatalf("a secret shows: %q", shown[max(0, at-200):min(len(shown), at+100)])
			}
		}

		syncTo(t, d, app, stack.Failed, stack.ReasonPlan, "password")
		look()
		repo.Push(code("", "false"))
		syncTo(t, d, app, stack.Failed, stack.ReasonApply, "***")
		look()
		repo.Push(code("", "true"))
		syncTo(t, d, app, stack.InSync, "")
		d.Reconfigure(config("new"))
		d.WaitUntil(app, "take the new secrets", func(s rig.Stack) bool {
			return s.Activity == stack.Idle && d.Outputs(app)["unmarked"] == "Bearer canary-var-new"
		})
		look()
		if d.Status().Sources[0].Error == "" {
			t.Fatal("the fetch did not fail")
		}

		// With a plan waiting, every file that holds a secret is private by its own mode.
		repo.Push(files{"app/driftless.hcl": "apply = \"manual\"\ncredentials = [\"set\"]\nvariables = { password = \"${secret.password}!\" }"})
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonManual)
		rig.Check(t, filepath.WalkDir(d.DataDir, func(path string, entry fs.DirEntry, err error) error {
			info, statErr := entry.Info()
			if err != nil || statErr != nil || info.Mode().Perm()&0o077 == 0 {
				return err
			}
			if content, _ := os.ReadFile(path); path == d.DataDir || strings.HasSuffix(path, ".plan") || strings.Contains(string(content), canary) {
				t.Errorf("%s has the mode %s", path, info.Mode())
			}
			return nil
		}))
	})
}
