package rig

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
)

// setting is one line or block of a configuration, with its key.
type setting struct{ key, hcl string }

func attribute(key, value string) setting { return setting{key, fmt.Sprintf("%s = %q", key, value)} }

// withDefaults appends each default whose key starts no line of the HCL. They come last, so that
// an error's line number is the one in the test's own text.
func withDefaults(hcl string, defaults ...setting) string {
	full := hcl + "\n"
	for _, s := range defaults {
		sign := "="
		if s.key == "engine" {
			sign = `\{`
		}
		if !regexp.MustCompile(`(?m)^\s*` + s.key + `\s*` + sign).MatchString(hcl) {
			full += s.hcl + "\n"
		}
	}
	return full
}

// engineBlock finds the pinned engines and providers, and downloads nothing.
func engineBlock(t testing.TB, settings string) string {
	t.Helper()
	return "engine {\n" + withDefaults(settings,
		setting{"dirs", fmt.Sprintf("dirs = [%q]", filepath.Dir(installed(t, "env/bin/tofu")))},
		setting{"plugin_dirs", fmt.Sprintf("plugin_dirs = [%q]", Mirror(t))},
		setting{"download", "download = false"},
	) + "}"
}
