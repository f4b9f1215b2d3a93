package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestARotatedCredentialNeedsNoNewPlan(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w, keys, repo := newWorld(t), t.TempDir(), rig.NewRepo(t)
	rig.WriteFiles(t, keys, files{"key": "key-first\n", "account": "account-first\n"})
	repo.Push(files{
		"other/driftless.hcl": `credentials = ["forbidden"]`, "other/main.tf": "",
		"app/driftless.hcl": `credentials = ["cloud"]`,
		"app/main.tf": fmt.Sprintf(`resource "terraform_data" "a" {
  provisioner "local-exec" { command = "echo $CLOUD_KEY $(cat $CLOUD_ACCOUNT) $IDENTITY_FILE $UNNAMED | tee '%s'" }
}`, w.path),
	})
	d := rig.Infra{Repo: repo, Source: `credentials = ["cloud"]`, Config: fmt.Sprintf(`
credentials "forbidden" {}
credentials "cloud" {
  env         = { CLOUD_KEY = file("%[1]s/key") }
  files       = { CLOUD_ACCOUNT = file("%[1]s/account") }
  inherit_env = ["IDENTITY_*"]
}`, keys)}.Daemon(t)
	d.Env = append(d.Env, "IDENTITY_FILE=/run/token", "UNNAMED=leak")
	d.Start()
	d.WaitFor(app, stack.NeedsApproval, stack.ReasonNew)
	mentions(t, d.WaitFor("infra/other", stack.Failed, stack.ReasonManifest).Message, `does not allow the credential set "forbidden"`)

	for _, name := range []string{"key", "account"} {
		before := d.Metric("driftless_config_reloads_total")
		rig.WriteFiles(t, keys, files{name: name + "-second\n"})
		rig.Eventually(t, "a reload", func() bool { return d.Metric("driftless_config_reloads_total") > before })
	}
	d.Approve(app)
	w.expect("key-second account-second /run/token")
	log := d.Must("logs", app)
	if runs := d.Runs(app); len(runs) != 2 || strings.Contains(log, "driftless: plan\n") || strings.Contains(log, "-second") {
		t.Fatalf("after %+v the log is %s", runs, log)
	}
}

func TestRegistryCredentialsReachTheEngine(t *testing.T) {
	t.Parallel()
	modules := rig.NewRepo(t)
	modules.Push(files{"main.tf": outputOf("out", `"private"`)})
	address, certificate := overTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/terraform.json":
			fmt.Fprint(w, `{"modules.v1": "/modules/"}`)
		case r.Header.Get("Authorization") != "Bearer registry-token":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/versions"):
			fmt.Fprint(w, `{"modules": [{"versions": [{"version": "1.0.0"}]}]}`)
		default:
			w.Header().Set("X-Terraform-Get", "git::file://"+modules.Dir)
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	host, dir, repo := strings.TrimPrefix(address, "https://"), t.TempDir(), rig.NewRepo(t)
	rig.WriteFiles(t, dir, files{
		"ca.pem": certificate, "none.tfrc": "", "helper.tfrc": `credentials_helper "vault" {}`,
		"terraform-credentials-vault": "#!/bin/sh\necho '{\"token\": \"registry-token\"}'\n",
		"static.tfrc":                 fmt.Sprintf(`credentials %q { token = "registry-token" }`, host),
	})
	for _, c := range []struct {
		config string
		status stack.Status
		reason stack.Reason
	}{{"none", stack.Failed, stack.ReasonInit}, {"helper", stack.InSync, ""}, {"static", stack.InSync, ""}} {
		repo.Push(files{"app/driftless.hcl": "", "app/main.tf": fmt.Sprintf(`module "m" { source = "%s/acme/m/null" }`, host)})
		d := rig.Infra{Repo: repo, EngineSettings: fmt.Sprintf("dirs = [%q]\ncli_config = \"%[1]s/%s.tfrc\"", dir, c.config)}.Daemon(t)
		d.Env = append(d.Env, "SSL_CERT_FILE="+dir+"/ca.pem")
		syncTo(t, d, "infra/app", c.status, c.reason)
	}
}
