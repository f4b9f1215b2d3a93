package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// CheckManifestEnv is stack.CheckEnv, and refuses as well what only the daemon's operator may choose.
func CheckManifestEnv(name, value string) error {
	switch {
	case name == "TF_CLI_CONFIG_FILE", name == "TERRAFORM_CONFIG":
		return fmt.Errorf("%s cannot be set here; use engine.cli_config in the daemon's configuration", name)
	case name == "HOME", strings.HasPrefix(name, "TF_PLUGIN_CACHE_"):
		return fmt.Errorf("%s cannot be set, for driftless controls it; remove it", name)
	case name == "TF_LOG", strings.HasPrefix(name, "TF_LOG_"):
		return fmt.Errorf("%s cannot be set, for the engine's debug log holds secrets; remove it", name)
	}
	return stack.CheckEnv(name, value)
}

func (d *draft) readEnv(b *hclfile.Body) {
	var env map[string]string
	b.Map("env", &env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		b.Check("env", CheckManifestEnv(name, env[name]))
	}
	d.Env = merged(d.Env, env)
}
