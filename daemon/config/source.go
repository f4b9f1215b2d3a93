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
	"driftless/sources/gitrepo"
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
	s.Login = l.readLogin(b)
	l.oneLine(b, "proxy", &s.Proxy)
	_, err := gitrepo.ParseProxy(s.Proxy)
	b.Check("proxy", err)
	notEmpty(b, "signing_keys", &s.SigningKeys)
	if _, err := gitrepo.ParseSigners(s.SigningKeys); err != nil {
		b.Fail("signing_keys", `%v; name a file as file("PATH")`, err)
	}
	l.oneLine(b, "webhook_secret", &s.WebhookSecret)

	b.Strings("credentials", &s.Credentials)
	s.Hosts = map[string]stack.GitLogin{}
	for _, name := range s.Credentials {
		maps.Copy(s.Hosts, l.credentialSet(b, "credentials", name).Git)
	}
	b.Block("defaults", func(block *hclfile.Body) { s.Defaults = manifest.ReadDefaults(block) })
	b.Block("github_app", func(block *hclfile.Body) { s.GitHubApp = l.readGitHubApp(block) })
	b.LabelledBlock("forge", func(block *hclfile.Body) { s.Forge = l.readForge(block, s) })
	l.cfg.Sources = append(l.cfg.Sources, s)
}

var hostFirst = regexp.MustCompile(`^[\w-]+(\.[\w-]+)+/`)

func (l *loader) readLocation(b *hclfile.Body, s *Source) {
	b.Text("ref", &s.Ref)
	if l.oneLine(b, "url", &s.URL) {
		address, err := gitrepo.ParseAddress(s.URL)
		b.Check("url", err)
		if address.Local() && !strings.Contains(s.URL, "://") {
			forgotten := hostFirst.MatchString(s.URL)
			if s.URL = l.absolute(s.URL); forgotten && !exists(s.URL) {
				b.Fail("url", "url names no directory; if it is on a server, start it with https:// or ssh://")
			}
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

func (l *loader) readLogin(b *hclfile.Body) (login stack.GitLogin) {
	l.oneLine(b, "username", &login.Username)
	l.oneLine(b, "token", &login.Token)
	l.material(b, "ssh_key", sshKey(), &login.SSHKey)
	l.material(b, "known_hosts", hostKeys(), &login.KnownHosts)
	l.material(b, "ca_cert", certificates(), &login.CA)
	return login
}

func (l *loader) readGitHubApp(b *hclfile.Body) *sources.GitHubApp {
	app := &sources.GitHubApp{}
	hclfile.Int(b, "app_id", &app.AppID, 1)
	hclfile.Int(b, "installation_id", &app.InstallationID, 1)
	l.material(b, "private_key", appKey(), &app.PrivateKey)
	baseURL(b, "api_url", &app.APIURL)
	b.Require("app_id", "installation_id", "private_key")
	return app
}

func (l *loader) readForge(b *hclfile.Body, s Source) *Forge {
	forge := &Forge{Kind: label(b, "github", "gitlab", "gitea")}
	baseURL(b, "url", &forge.URL)
	b.Text("repository", &forge.Repository)
	b.Bool("pull_requests", &forge.PullRequests)
	l.oneLine(b, "token", &forge.Token)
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
