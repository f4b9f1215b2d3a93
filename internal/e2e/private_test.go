package e2e

import (
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// overTLS serves the handler under a certificate that the system does not trust, and returns both.
func overTLS(t *testing.T, handler http.Handler) (address, certificate string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// relaying is code whose output "word" is the prefix and then that of the module in another repository.
func relaying(prefix, repository string) string {
	return fmt.Sprintf("module \"m\" {\n  source = \"git::%s//app\"\n}\noutput \"word\" {\n  value = \"%s ${module.m.word}\"\n}\n", repository, prefix)
}

func stackRelaying(prefix, repository string) map[string]string {
	return map[string]string{"app/driftless.hcl": `first_apply = "auto"`, "app/main.tf": relaying(prefix, repository)}
}

func expectNoTraceOf(t *testing.T, d *rig.Daemon, secret string) {
	t.Helper()
	if strings.Contains(d.Log()+d.Must("status", "--json"), secret) {
		t.Error("the log or the status holds the secret")
	}
	d.Stop()
	rig.Check(t, filepath.WalkDir(d.DataDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(rig.ReadFile(t, name), secret) {
			t.Errorf("%s holds the secret", name)
		}
		return err
	}))
}

func TestPrivateGiteaRepositoryWithWebhooks(t *testing.T) {
	t.Parallel()
	forge := rig.Gitea(t)
	behind, err := url.Parse(forge.URL)
	rig.Check(t, err)
	front, certificate := overTLS(t, httputil.NewSingleHostReverseProxy(behind))
	host := func(name string, repo *rig.Repo) string {
		return strings.Replace(forge.Host(name, repo), forge.URL, front, 1)
	}
	modules, repo := rig.NewRepo(t), rig.NewRepo(t)
	modules.Push(stackSaying("module"))
	modulesURL := host("modules", modules)
	first := repo.Push(stackRelaying("first", modulesURL))
	d := rig.NewDaemon(t, fmt.Sprintf(`
source "infra" {
  url            = %q
  token          = %q
  ca_cert        = %q
  poll           = "1h"
  webhook_secret = %q
}`, host("infra", repo), forge.Token, certificate, hookSecret)).Start()
	awaitWord(t, d, "infra/app", first, "first module")

	hooks := "/repos/" + forge.User + "/infra/hooks"
	for _, encoding := range []string{"json", "form"} {
		hook := rig.Decode[struct{ ID int }](t, forge.API(http.MethodPost, hooks, fmt.Sprintf(
			`{"type": "gitea", "active": true, "events": ["push"], "config": {"url": %q, "content_type": %q, "secret": %q}}`,
			d.URL+"/hooks/infra", encoding, hookSecret)))
		repo.Write(stackRelaying(encoding, modulesURL))
		commit := repo.Commit("100% é + more & more")
		repo.Git("push", "--quiet", "origin", "main")
		awaitWord(t, d, "infra/app", commit, encoding+" module")
		forge.API(http.MethodDelete, fmt.Sprintf("%s/%d", hooks, hook.ID), "")
	}
	expectNoTraceOf(t, d, forge.Token)
}

// The stack's repository and a module come over SSH. That module calls one on another host, over HTTPS.
func TestPrivateModulesAtAnyDepth(t *testing.T) {
	t.Parallel()
	const token = "token-of-the-other-host"
	server, inner, outer := rig.SSH(t), rig.NewRepo(t), rig.NewRepo(t)
	inner.Push(stackSaying("inner"))
	otherHost, certificate := overTLS(t, rig.GitHTTP(t, token, map[string]*rig.Repo{"inner": inner}))
	outer.Push(stackRelaying("outer", otherHost+"/inner.git"))
	repo := rig.NewRepo(t)
	repo.Write(stackRelaying("stack", server.URL(outer)))
	commit := repo.Push(map[string]string{"remote/driftless.hcl": fmt.Sprintf(`module = "git::%s//app"`, server.URL(outer))})
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		d := rig.NewDaemon(t, fmt.Sprintf(`
source "infra" {
  url         = %q
  ssh_key     = %q
  known_hosts = %q
  credentials = ["modules"]
  defaults {
    engine      = %q
    first_apply = "auto"
    credentials = ["modules"]
  }
}
credentials "modules" {
  git %q {
    token   = %q
    ca_cert = %q
  }
}`, server.URL(repo), server.Key, server.KnownHosts["ed25519"], engine, strings.TrimPrefix(otherHost, "https://"), token, certificate)).Start()
		awaitWord(t, d, "infra/app", commit, "stack outer inner")
		awaitWord(t, d, "infra/remote", commit, "outer inner")
		expectNoTraceOf(t, d, token)
	})
}

func TestUnreachableSourcesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	server, repo := rig.SSH(t), rig.NewRepo(t)
	commit := repo.Push(stackSaying("word"))
	config := func(knownHosts string) string {
		return fmt.Sprintf(`
source "hanging" {
  url = "http://%[1]s/x.git"
}
source "silent" {
  url           = "http://%[1]s/x.git"
  fetch_timeout = "500ms"
}
source "stranger" {
  url         = %[2]q
  ssh_key     = %[3]q
  known_hosts = %[4]q
}
source "infra" {
  url = %[5]q
}`, rig.Silent(t), server.URL(repo), server.Key, knownHosts, repo.Dir)
	}
	d := rig.NewDaemon(t, config("# no hosts")).Start()
	awaitWord(t, d, "infra/app", commit, "word")
	failure := func(name string) (message string) {
		rig.Eventually(t, name+" to fail", func() bool {
			all := d.Status().Sources
			message = all[slices.IndexFunc(all, func(s rig.Source) bool { return s.Name == name })].Error
			return message != ""
		})
		return message
	}
	if message := failure("silent"); !strings.Contains(message, "timed out") {
		t.Errorf("the silent server: %s", message)
	}
	_, line, _ := strings.Cut(failure("stranger"), "add this line to known_hosts: ")
	if _, found := d.Find("stranger/app"); found || line == "" {
		t.Fatalf("the unknown host: %s", failure("stranger"))
	}
	d.Reconfigure(config(line))
	awaitWord(t, d, "stranger/app", commit, "word")
}
