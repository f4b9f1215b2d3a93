package config

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources"
	"driftless/sources/manifest"
)

// A source's name starts each of its stacks' IDs, and stands in a URL and in a folder's name.
// The length is checked apart: a counted repeat of these classes takes megabytes to compile, at every start.
var sourceName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

func validSourceName(name string) bool {
	return sourceName.MatchString(name) && utf8.RuneCountInString(name) <= 64
}

func (l *loader) readSource(b *hclfile.Body) {
	s := Source{Config: sources.Config{Name: b.Label}, Poll: defaultPoll}
	if !validSourceName(s.Name) {
		b.Fail("", `a source's name is up to 64 letters, digits, "_", "-" and "."`)
	}
	l.readLocation(b, &s)
	b.PositiveDuration("poll", &s.Poll)
	b.PositiveDuration("fetch_timeout", &s.Timeout)
	globs(b, "paths", &s.Paths)
	s.Login = readLogin(b)
	b.Text("proxy", &s.Proxy)
	notEmpty(b, "signing_keys", &s.SigningKeys)
	b.Text("webhook_secret", &s.WebhookSecret)

	b.Strings("credentials", &s.Credentials)
	s.Hosts = map[string]stack.GitLogin{}
	for _, name := range s.Credentials {
		maps.Copy(s.Hosts, l.credentialSet(b, "credentials", name).Git)
	}
	b.Block("defaults", func(block *hclfile.Body) { s.Defaults = manifest.ReadDefaults(block) })
	b.Block("github_app", func(block *hclfile.Body) { s.GitHubApp = readGitHubApp(block) })
	b.LabelledBlock("forge", func(block *hclfile.Body) { s.Forge = readForge(block, s) })
	l.cfg.Sources = append(l.cfg.Sources, s)
}

func (l *loader) readLocation(b *hclfile.Body, s *Source) {
	b.Text("ref", &s.Ref)
	if b.Text("url", &s.URL) {
		if _, remote := parseRemote(s.URL); !remote && !strings.Contains(s.URL, "://") {
			s.URL = l.absolute(s.URL)
		}
	}
	l.path(b, "dir", &s.Dir)
	if b.Sound() && (s.URL == "") == (s.Dir == "") {
		b.Fail("", "a source takes either url, for a git repository, or dir, for a plain directory")
	}
	for _, key := range []string{"ref", "signing_keys"} {
		if s.Dir != "" && b.Has(key) {
			b.Fail(key, "%s needs a git repository; give its path as url, in place of dir", key)
		}
	}
}

func readLogin(b *hclfile.Body) (login stack.GitLogin) {
	b.Text("username", &login.Username)
	b.Text("token", &login.Token)
	if b.Text("ssh_key", &login.SSHKey) {
		pem(b, "ssh_key", login.SSHKey)
	}
	b.Text("known_hosts", &login.KnownHosts)
	if b.Text("ca_cert", &login.CA) {
		pem(b, "ca_cert", login.CA)
	}
	return login
}

// pem catches a path that was given where a file's content is wanted.
func pem(b *hclfile.Body, key, text string) {
	if !strings.Contains(text, "-----BEGIN ") {
		b.Fail(key, `%s must be PEM text, and not a path; write %[1]s = file("PATH")`, key)
	}
}

func readGitHubApp(b *hclfile.Body) *sources.GitHubApp {
	app := &sources.GitHubApp{}
	hclfile.Int(b, "app_id", &app.AppID, 1)
	hclfile.Int(b, "installation_id", &app.InstallationID, 1)
	if b.Text("private_key", &app.PrivateKey) {
		pem(b, "private_key", app.PrivateKey)
	}
	baseURL(b, "api_url", &app.APIURL)
	b.Require("app_id", "installation_id", "private_key")
	return app
}

func readForge(b *hclfile.Body, s Source) *Forge {
	forge := &Forge{Kind: label(b, "github", "gitlab", "gitea")}
	baseURL(b, "url", &forge.URL)
	b.Text("repository", &forge.Repository)
	b.Bool("pull_requests", &forge.PullRequests)
	b.Text("token", &forge.Token)
	if s.GitHubApp == nil || forge.Kind != "github" {
		b.Require("token")
	}
	site, repository := forgeOf(s.URL, forge.Kind, forge.URL)
	forge.URL, forge.Repository = cmp.Or(forge.URL, site), cmp.Or(forge.Repository, repository)
	if b.Sound() && (forge.URL == "" || !strings.Contains(forge.Repository, "/")) {
		b.Fail("", `the source's url does not tell where the forge is; set url, and repository = "OWNER/NAME"`)
	}
	return forge
}
