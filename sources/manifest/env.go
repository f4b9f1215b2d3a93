package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/hclfile"
)

var envName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_.-]*$`)

// CheckEnv refuses an environment variable that cannot be one, or that would have the engine run
// something other than what the gates judged.
func CheckEnv(name, value string) error {
	switch {
	case !envName.MatchString(name):
		return fmt.Errorf(`a variable's name is letters, digits and "_", with no "=" or space`)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("the value of %s holds a NUL character", name)
	case name == "TF_WORKSPACE":
		return fmt.Errorf("%s cannot be set; use the manifest's workspace", name)
	case name == "TF_DATA_DIR", name == "TF_REATTACH_PROVIDERS",
		strings.HasPrefix(name, "TF_CLI_ARGS"), strings.HasPrefix(name, "DRIFTLESS_"):
		return fmt.Errorf("%s cannot be set, for driftless controls it; remove it", name)
	}
	return nil
}

// CheckManifestEnv is CheckEnv, and refuses as well what only the daemon's operator may choose.
func CheckManifestEnv(name, value string) error {
	switch {
	case name == "TF_CLI_CONFIG_FILE", name == "TERRAFORM_CONFIG":
		return fmt.Errorf("%s cannot be set here; use engine.cli_config in the daemon's configuration", name)
	case name == "HOME", strings.HasPrefix(name, "TF_PLUGIN_CACHE_"):
		return fmt.Errorf("%s cannot be set, for driftless controls it; remove it", name)
	case name == "TF_LOG", strings.HasPrefix(name, "TF_LOG_"):
		return fmt.Errorf("%s cannot be set, for the engine's debug log holds secrets; remove it", name)
	}
	return CheckEnv(name, value)
}

func (d *draft) readEnv(b *hclfile.Body) {
	var env map[string]string
	b.Map("env", &env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		b.Check("env", CheckManifestEnv(name, env[name]))
	}
	d.Env = merged(d.Env, env)
}
