package e2e

import (
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestAFailureSaysHowItIsMendedHere(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const module = "variable \"password\" {}\noutput \"pw\" { value = var.password }"
		repo := rig.NewRepo(t)
		repo.Push(files{
			"unset/driftless.hcl": "", "unset/main.tf": module,
			"fed/driftless.hcl": "credentials = [\"db\"]\nvariables = { password = secret.db }", "fed/main.tf": module,
			"keyless/driftless.hcl": "env = { AWS_REGION = \"us-east-1\", AWS_ENDPOINT_URL = \"http://127.0.0.1:1\", AWS_EC2_METADATA_DISABLED = \"true\" }\n" + s3Backend("k"),
			"keyless/main.tf":       module,
			"hook/driftless.hcl":    `hook "before_init" { command = ["false"] }`, "hook/main.tf": module,
		})
		d := rig.Infra{Repo: repo, Engine: engine, Config: `credentials "db" { secrets = { db = "hunter2" } }`, Source: `credentials = ["db"]`}.Start(t)
		mentions(t, d.WaitFor("infra/unset", stack.Failed, stack.ReasonPlan).Message, "the manifest's variables or var_files")
		mentions(t, d.WaitFor("infra/fed", stack.Failed, stack.ReasonPlan).Message, "here password: give the output sensitive = true")
		mentions(t, d.WaitFor("infra/keyless", stack.Failed, stack.ReasonInit).Message, "names no credential set")
		mentions(t, d.WaitFor("infra/hook", stack.Failed, stack.ReasonHook).Message, "exit status 1; ")
	})
}
