package config

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// pasted reads text that was copied from elsewhere, such as a key, less the white space around it.
func (l *loader) pasted(b *hclfile.Body, key string, into *string) bool {
	if !b.String(key, into) {
		return false
	}
	if *into = string(bytes.TrimSpace(hclfile.CleanLines([]byte(l.asRead(*into))))); *into == "" {
		b.Fail(key, "%s is empty", key)
	}
	return *into != ""
}

// oneLine is pasted for a token or a password.
func (l *loader) oneLine(b *hclfile.Body, key string, into *string) bool {
	set := l.pasted(b, key, into)
	if set && strings.Contains(*into, "\n") {
		b.Fail(key, "%s holds several lines; leave only its value", key)
		return false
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
	all := slices.Collect(maps.Values(set.Secrets))
	for _, content := range set.Files {
		all = append(all, strings.TrimSpace(string(content)))
	}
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
