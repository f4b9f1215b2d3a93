package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Env returns an environment in which no tool leaves the machine: a new HOME, the pinned engines
// first on PATH, providers from the mirror only, and no update checks, proxies or cloud metadata.
func Env(t testing.TB) []string {
	t.Helper()
	return append(bareEnv(t.TempDir()),
		"PATH="+EngineDir(t)+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"TF_CLI_CONFIG_FILE="+CLIConfig(t),
	)
}

// CLIConfig writes an engine CLI configuration that installs providers from the mirror only.
func CLIConfig(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	WriteFiles(t, dir, map[string]string{"mirror.tfrc": fmt.Sprintf(`disable_checkpoint = true
provider_installation {
  filesystem_mirror {
    path = %q
  }
}
`, Mirror(t))})
	return filepath.Join(dir, "mirror.tfrc")
}

// bareEnv has no PATH: each caller chooses its own.
func bareEnv(home string) []string {
	return []string{
		"HOME=" + home,
		"TMPDIR=" + os.TempDir(),
		"LANG=C.UTF-8",
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
	}
}

// toolEnv is for the rig's own servers and commands, which need no engine.
func toolEnv(t testing.TB) []string {
	t.Helper()
	return append(bareEnv(t.TempDir()), "PATH="+os.Getenv("PATH"))
}
