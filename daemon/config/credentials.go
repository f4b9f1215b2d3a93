package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

var envPattern = regexp.MustCompile(`^[\w*.-]+$`)

func (l *loader) readCredentials(b *hclfile.Body) {
	var set stack.Credentials
	b.Map("env", &set.Env)
	for _, name := range slices.Sorted(maps.Keys(set.Env)) {
		b.Check("env", stack.CheckEnv(name, set.Env[name]))
	}
	b.Map("files", &set.Files)
	for _, name := range slices.Sorted(maps.Keys(set.Files)) {
		b.Check("files", stack.CheckEnv(name, ""))
		if _, both := set.Env[name]; both {
			b.Fail("files", "%s is in both env and files; keep one", name)
		}
	}
	b.Strings("inherit_env", &set.InheritEnv)
	for _, pattern := range set.InheritEnv {
		if !envPattern.MatchString(pattern) {
			b.Fail("inherit_env", `inherit_env takes names of variables, in which "*" stands for any text`)
		} else if !strings.Contains(pattern, "*") {
			b.Check("inherit_env", stack.CheckEnv(pattern, ""))
		}
	}
	b.Map("secrets", &set.Secrets)
	l.restore(set.Env)
	l.restore(set.Files)
	b.NamedBlocks("git", func(block *hclfile.Body) {
		if strings.ContainsAny(block.Label, "/@* \n") {
			block.Fail("", `a git block's label is a host, such as "github.com" or "git.example.com:8443"`)
		}
		if set.Git == nil {
			set.Git = map[string]stack.GitLogin{}
		}
		set.Git[strings.ToLower(block.Label)] = readLogin(block)
	})
	l.cfg.Credentials[b.Label] = set
}

// credentialSet is the set that a key names.
func (l *loader) credentialSet(b *hclfile.Body, key, name string) stack.Credentials {
	set, ok := l.cfg.Credentials[name]
	switch known := slices.Sorted(maps.Keys(l.cfg.Credentials)); {
	case !ok && len(known) == 0:
		b.Fail(key, `%s takes the name of a credential set, and there is none; add credentials "NAME" { ... }`, key)
	case !ok:
		b.Fail(key, "%s names a credential set that is not defined; the nearest is %q", key, hclfile.Nearest(name, known))
	}
	return set
}

// Secrets lists every secret value in the configuration, for masking.
func (c *Config) Secrets() []string {
	all := []string{c.Backups.Identity}
	for _, s := range c.Sources {
		where, _ := parseRemote(s.URL)
		password, _ := where.User.Password()
		all = append(all, password, s.Login.Token, s.Login.SSHKey, s.WebhookSecret)
		if s.GitHubApp != nil {
			all = append(all, s.GitHubApp.PrivateKey)
		}
		if s.Forge != nil {
			all = append(all, s.Forge.Token)
		}
	}
	for _, set := range c.Credentials {
		all = append(all, secretsOf(set)...)
	}
	for _, token := range c.Tokens {
		all = append(all, token.Value)
	}
	for _, notify := range c.Notify {
		all = append(all, notify.URL, notify.Secret)
	}
	if c.TLS != nil {
		all = append(all, c.TLS.Key)
	}
	if c.OIDC != nil {
		all = append(all, c.OIDC.ClientSecret)
	}
	if c.DefaultBackend != nil {
		all = append(all, c.DefaultBackend.secrets...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(secret string) bool { return secret == "" })
}

// secretsOf lists the secret values of a credential set. A region and a switch are none, and
// masking them would garble every plan.
func secretsOf(set stack.Credentials) []string {
	all := slices.AppendSeq(slices.Collect(maps.Values(set.Secrets)), maps.Values(set.Files))
	for name, value := range set.Env {
		if stack.SecretEnv(name, value) {
			all = append(all, value)
		}
	}
	for _, login := range set.Git {
		all = append(all, login.Token, login.SSHKey)
	}
	return all
}
