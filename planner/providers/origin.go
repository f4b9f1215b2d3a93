package providers

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/digest"
	"driftless/internal/durable"
)

// Without a lock entry, no hash says which build of a release is meant, and two mirrors can hold
// different ones. The store remembers what each origin gave.

// CLIConfig returns the text of every file in which either engine, run in moduleDir, would look for
// its own configuration.
func CLIConfig(moduleDir string, env map[string]string) string {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(moduleDir, path)
	}
	paths := []string{cmp.Or(env["TF_CLI_CONFIG_FILE"], env["TERRAFORM_CONFIG"])}
	if paths[0] == "" {
		home, xdg := env["HOME"], filepath.Join(env["XDG_CONFIG_HOME"], "opentofu")
		paths = []string{filepath.Join(home, ".tofurc"), filepath.Join(home, ".terraformrc"), filepath.Join(xdg, "tofurc")}
		for _, dir := range []string{filepath.Join(home, ".terraform.d"), xdg} {
			entries, _ := os.ReadDir(resolve(dir)) // Mostly there is none.
			for _, entry := range entries {
				if strings.Contains(entry.Name(), ".tfrc") {
					paths = append(paths, filepath.Join(dir, entry.Name()))
				}
			}
		}
	}
	var text strings.Builder
	for _, path := range paths {
		content, _ := os.ReadFile(resolve(path)) // What cannot be read configures nothing.
		text.Write(content)
	}
	return text.String()
}

var relativeMirror = regexp.MustCompile(`\bpath"?\s*[=:]\s*"[^/]`)

// origin digests all that says where the init gets its providers.
func (in Init) origin() string {
	config := CLIConfig(in.ModuleDir, in.Env)
	parts := append([]string{config}, in.PluginDirs...)
	if relativeMirror.MatchString(config) {
		parts = append(parts, in.ModuleDir)
	}
	// The engines take a folder in the home for a mirror too.
	if plugins := filepath.Join(in.Env["HOME"], ".terraform.d", "plugins"); holdsArchives(plugins) || len(packagesUnder(plugins)) > 0 {
		parts = append(parts, plugins)
	}
	return digest.Of(parts)
}

func (s *Store) originNote(origin string, release Release) string {
	return filepath.Join(s.dir, "origins", digest.Of([]string{origin, release.Address, release.Version}))
}

// noteOrigin records the content that an origin gave for a release.
func (s *Store) noteOrigin(origin string, release Release, content Hash) {
	_ = durable.WriteFile(s.originNote(origin, release), []byte(content)) // Without it, the next stack only downloads again.
}

// lastFrom picks the content that the origin last gave for the release.
func (s *Store) lastFrom(origin string, release Release, contents []stored) (stored, bool) {
	noted, _ := os.ReadFile(s.originNote(origin, release)) // None yet.
	i := slices.IndexFunc(contents, func(content stored) bool { return content.hash == Hash(noted) })
	if i < 0 {
		return stored{}, false
	}
	return contents[i], true
}
