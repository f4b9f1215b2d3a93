package config

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

var envPattern = regexp.MustCompile(`^[\w*.-]+$`)

func (l *loader) readCredentials(b *hclfile.Body) {
	var set stack.Credentials
	b.Map("env", &set.Env)
	for _, name := range slices.Sorted(maps.Keys(set.Env)) {
		set.Env[name] = l.asRead(set.Env[name])
		b.Check("env", stack.CheckEnv(name, set.Env[name]))
	}
	set.Files = map[string][]byte{}
	for _, entry := range b.Entries("files") {
		b.Check("files", stack.CheckEnv(entry.Name, ""))
		if _, both := set.Env[entry.Name]; both {
			b.Fail("files", "%s is in both env and files; keep one", entry.Name)
		}
		content, err := l.fileContent(entry)
		b.Check("files", err)
		set.Files[entry.Name] = content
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
	b.NamedBlocks("git", func(block *hclfile.Body) {
		if strings.ContainsAny(block.Label, "/@* \n") {
			block.Fail("", `a git block's label is a host, such as "github.com" or "git.example.com:8443"`)
		}
		if set.Git == nil {
			set.Git = map[string]stack.GitLogin{}
		}
		set.Git[strings.ToLower(block.Label)] = l.readLogin(block)
	})
	l.cfg.Credentials[b.Label] = set
}

// fileContent takes a lone file("PATH") for a copy of that file. Text keeps its final newline,
// without which ssh refuses a key, and anything else, such as a keytab, every byte.
func (l *loader) fileContent(entry hclfile.Entry) ([]byte, error) {
	entry, copied := entry.Argument("file")
	text, err := entry.Text()
	if err != nil || !copied {
		return []byte(l.asRead(text)), err
	}
	content, err := l.named(text)
	if err != nil {
		return nil, entry.Place.Errorf("file(): %s", err)
	}
	// Decoding marks what it cannot read, as in a binary file that only starts like UTF-16.
	if text := hclfile.Clean(content); isText(text) && !bytes.ContainsRune(text, utf8.RuneError) {
		return text, nil
	}
	return content, nil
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
