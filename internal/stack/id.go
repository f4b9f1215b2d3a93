// Package stack holds the values that every other package exchanges. It does no I/O.
package stack

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ID names a stack: "<source>/<name>", with ":<label>" for a stack block.
type ID string

// Source is the name of the source that holds the stack.
func (id ID) Source() string {
	if end := strings.IndexAny(string(id), "/:"); end >= 0 {
		return string(id[:end])
	}
	return string(id)
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// Slug is the ID as a short, unique DNS label. It names folders, snapshots and remote state, so
// its form can never change. The letter before the digest is there because Terraform's
// kubernetes backend refuses a suffix that ends in "-<number>".
func (id ID) Slug() string {
	const readable = 28
	name := notInLabel.ReplaceAllString(strings.ToLower(string(id)), "-")
	name = strings.Trim(name[max(0, len(name)-readable):], "-")
	sum := sha256.Sum256([]byte(id))
	return strings.TrimPrefix(name+"-s"+hex.EncodeToString(sum[:6]), "-")
}

// Matches reports whether the ID is the pattern itself or fits it as a glob, in which "*" stops
// at a slash and "**" does not.
func (id ID) Matches(pattern string) bool {
	return string(id) == pattern || doublestar.MatchUnvalidated(pattern, string(id))
}

// MatchesAny reports whether the ID matches one of the patterns. No patterns match every stack.
func (id ID) MatchesAny(patterns []string) bool {
	for _, pattern := range patterns {
		if id.Matches(pattern) {
			return true
		}
	}
	return len(patterns) == 0
}

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

// Pattern is the pattern that matches this ID and no other, whatever characters it has.
func (id ID) Pattern() string { return globSyntax.ReplaceAllString(string(id), `\$0`) }

// ShellWord is the ID as one word of a command that a person can paste into a shell.
func (id ID) ShellWord() string { return ShellWord(string(id)) }

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@%+=,-]+$`)

// ShellWord quotes a text for a shell, if it has to be.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
