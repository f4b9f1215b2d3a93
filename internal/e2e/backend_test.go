package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func s3Backend(key string) string {
	return fmt.Sprintf("backend \"s3\" {\n  bucket = \"state\"\n  key = %q\n  use_path_style = true\n}\n", key)
}

func onAWS(t *testing.T, engine stack.Engine, content files) (*rig.AWS, *rig.Repo, *rig.Daemon) {
	t.Helper()
	aws := rig.Moto(t)
	aws.CreateBucket("state")
	repo := rig.NewRepo(t)
	repo.Push(content)
	d := rig.Infra{Repo: repo, Engine: engine, Config: aws.Credentials("aws"), Source: `credentials = ["aws"]
defaults {
  first_apply = "auto"
  credentials = ["aws"]
}`}.Start(t)
	d.Converge()
	return aws, repo, d
}

func TestAWSDriftAndWrongRegion(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		aws, repo, d := onAWS(t, engine, files{"app/driftless.hcl": "", "app/main.tf": "terraform {\n" + s3Backend("app.tfstate") + `}
resource "aws_ssm_parameter" "p" {
  name           = "/app/mode"
  type           = "String"
  insecure_value = "calm"
}`})
		if state, _ := aws.Object("state", "app.tfstate"); !strings.Contains(state, "/app/mode") || rig.Exists(localState(d, app)) {
			t.Fatalf("the module's own backend holds %q", state)
		}
		aws.PutParameter("/app/mode", "panic")
		d.Converge()
		if value, _ := aws.Parameter("/app/mode"); value != "calm" || d.Runs(app)[0].Drift != 1 {
			t.Fatalf("the parameter is %q after %+v", value, d.Runs(app)[0])
		}

		// Since version 6 the provider looks for a resource in the region that its state names,
		// whatever its own. Earlier versions named none, and so look in the wrong one.
		state, _ := aws.Object("state", "app.tfstate")
		aws.PutObject("state", "app.tfstate", regexp.MustCompile(`"region": ?"[^"]+"`).ReplaceAllString(state, `"region": null`))
		repo.Push(files{"app/provider.tf": `provider "aws" { region = "eu-west-3" }`})
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonVanished, "aws_ssm_parameter.p", "region")
	})
}

func TestBackendsInTheirOrder(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const thing = `resource "terraform_data" "x" {}`
		own := func(key string) string { return "terraform {\n" + s3Backend(key) + "}\n" + thing }
		content := files{
			"json/main.tf.json":      `{"terraform": {"backend": {"s3": {"bucket": "state", "key": "json", "use_path_style": true}}}, "resource": {"terraform_data": {"x": {}}}}`,
			"override/main.tf":       own("overridden"),
			"override/a_override.tf": "terraform {\n" + s3Backend("override") + "}",
			"partial/main.tf":        "terraform {\n backend \"s3\" { use_path_style = true }\n}\n" + thing,
			"partial/p.tfbackend":    "bucket = \"state\"\r\n",
			"changed/main.tf":        own("unchanged"),
			"tofu/main.tf":           own("terraform-file"),
			"tofu/main.tofu":         own("tofu-file"),
			"plain/main.tf":          thing,
		}
		for _, dir := range []string{"json", "override", "tofu", "plain"} {
			content[dir+"/driftless.hcl"] = ""
		}
		content["partial/driftless.hcl"] = "backend_files = [\"p.tfbackend\"]\nbackend \"s3\" { key = \"partial $${x}\" }"
		content["changed/driftless.hcl"] = `backend "s3" { key = "changed" }`
		aws, _, d := onAWS(t, engine, content)

		want := []string{"changed", "json", "override", "partial ${x}", string(engine) + "-file"}
		if got := aws.Keys("state"); !slices.Equal(got, want) || !rig.Exists(localState(d, "infra/plain")) {
			t.Fatalf("the bucket holds %q, want %q", got, want)
		}
		mentions(t, strings.Join(d.Stack("infra/changed").Warnings, ""), "key", "main.tf")
		if warnings := d.Stack("infra/partial").Warnings; len(warnings) > 0 {
			t.Fatalf("partial configuration warns: %q", warnings)
		}
	})
}

func TestStateNeverLivesInAWorkTree(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		w := newWorld(t)
		_, first := converged(t, engine, files{"app/driftless.hcl": "", "app/main.tf": w.thing("old")})
		committed := rig.ReadFile(t, localState(first, "infra/app"))
		repo, d := converged(t, engine, files{
			"seeded/driftless.hcl": "", "seeded/main.tf": w.thing("old"), "seeded/terraform.tfstate": committed,
			"relative/driftless.hcl": "", "relative/prod.tfstate": committed,
			"relative/main.tf": "terraform {\n backend \"local\" { path = \"prod.tfstate\" }\n}" + w.thing("old"),
		})
		// The committed state seeds once: what is applied later is not lost to it.
		repo.Push(files{"seeded/b.tf": w.thing("b"), "relative/c.tf": w.thing("c")})
		d.Converge()
		rig.Check(t, os.RemoveAll(filepath.Join(d.DataDir, "stacks")))
		d.Converge()
		w.expect("create old", "create b", "create c")
	})
}

func TestMigrationToS3(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		aws, repo, d := onAWS(t, engine, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a", protect)})
		repo.Push(files{"app/driftless.hcl": s3Backend("app")})
		syncTo(t, d, app, stack.NeedsApproval, stack.ReasonBackendChanged, "bucket=state key=app")
		d.Approve(app)
		d.Converge()
		if state, _ := aws.Object("state", "app"); !strings.Contains(state, "terraform_data") || !rig.Exists(localState(d, app)) {
			t.Fatalf("the new backend holds %q, or the old copy is gone", state)
		}
		if run := d.Runs(app)[0]; run.Result != stack.ResultNoChanges {
			t.Fatalf("the next plan is %+v", run)
		}
		w.expect("create a")
	})
}
