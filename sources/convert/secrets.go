package convert

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/redact"
	"driftless/internal/stack"
)

var (
	secretLike = regexp.MustCompile(`(?i)(password|passwd|passphrase|_pass|_pwd|secret|token|credentials|conn_str|connection_?string|` +
		`^TF_ENCRYPTION|(secret|access|private|api|client|encryption)_?key(_?pem)?)$`)
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// withheld keeps a value that looks like a credential out of the files, which are for git.
func (d *draft) withheld(f *field, name string, value json.RawMessage) bool {
	if !holdsSecret(name, value) {
		return false
	}
	// A set's secrets are strings, so a list or a map goes through the environment.
	if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok && hclsyntax.ValidIdentifier(variable) && !composite(plainText(value)) {
		d.secrets = append(d.secrets, variable)
		d.note(f, "not carried, for it looks like a secret: put it in a credential set as secrets.%s", variable)
	} else {
		d.noteSecret(f, name)
	}
	return true
}

// withholdSettings does the same for a backend, whose credentials are also known by name.
func (d *draft) withholdSettings(f *field, settings stack.Settings) {
	for _, name := range slices.Sorted(maps.Keys(settings.Attributes)) {
		if value := settings.Attributes[name]; holdsSecret(name, value) || stack.SecretSetting(name) && !blank(value) {
			delete(settings.Attributes, name)
			d.noteSecret(f, name)
		}
	}
	for _, block := range settings.Blocks {
		d.withholdSettings(f, block)
	}
}

func (d *draft) noteSecret(f *field, name string) {
	d.note(f, "not carried, for %s looks like a secret: give it through the env of a credential set", name)
}

// holdsSecret reports whether the value, or any part of it, is named like a credential, or is a
// private key or a URL with a password.
func holdsSecret(name string, value json.RawMessage) bool {
	if secretLike.MatchString(name) && !blank(value) {
		return true
	}
	text := plainText(value)
	if !composite(text) || !json.Valid([]byte(text)) {
		return privateKey.MatchString(text) || redact.URLs(text) != text
	}
	whole := field{raw: json.RawMessage(text)}
	for key, member := range whole.members() {
		if holdsSecret(key, member.raw) {
			return true
		}
	}
	return slices.ContainsFunc(whole.items(), func(item *field) bool { return holdsSecret("", item.raw) })
}

// blank reports whether a value is too plain to be a secret.
func blank(value json.RawMessage) bool {
	return slices.Contains([]string{`""`, "null", "true", "false", `"true"`, `"false"`}, string(value))
}
