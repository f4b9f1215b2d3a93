package stack

import (
	"regexp"
	"strings"
)

// Address names a resource or one of its instances, as the engine writes it:
// module.net["eu"].aws_subnet.private[0].
type Address string

var (
	instanceKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`)
	firstModule = regexp.MustCompile(`^module\.[^.\[]+(?:` + instanceKey.String() + `)?\.`)
)

// Block is the address of the block that declares the instance: every instance key is dropped.
func (a Address) Block() Address {
	if !strings.Contains(string(a), "[") {
		return a
	}
	return Address(instanceKey.ReplaceAllString(string(a), ""))
}

// Matches reports whether the pattern names the address at any module depth. "*" stands for any
// text; a pattern that names a resource or a module covers all of its instances.
func (a Address) Matches(pattern string) bool {
	glob := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)
	fits, err := regexp.Compile(`(?s)^` + glob + `(?:$|[.\[])`)
	if err != nil { // The pattern is not UTF-8, and so names nothing.
		return false
	}
	for {
		if fits.MatchString(string(a)) || fits.MatchString(string(a.Block())) {
			return true
		}
		outer := firstModule.FindString(string(a))
		if outer == "" {
			return false
		}
		a = a[len(outer):]
	}
}

// MatchesAny reports whether one of the patterns names the address.
func (a Address) MatchesAny(patterns []string) bool {
	for _, pattern := range patterns {
		if a.Matches(pattern) {
			return true
		}
	}
	return false
}

// ShellWord is the address as one word of a command that a person can paste into a shell.
func (a Address) ShellWord() string { return ShellWord(string(a)) }
