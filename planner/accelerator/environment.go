package accelerator

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"driftless/internal/digest"
	"driftless/planner/providers"
)

// environment is the run's, as a provider would inherit it from the engine, with tuning below it.
func (p *provider) environment() []string {
	env := map[string]string{}
	// Unless told otherwise, a provider formats a trace of every call for the engine to discard.
	if p.front.run.Env["TF_LOG"] == "" {
		name := strings.ToUpper(strings.ReplaceAll(p.release.Type(), "-", "_"))
		for _, logger := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_MUX", "SDK_HELPER_SCHEMA", "PROVIDER_" + name} {
			env["TF_LOG_"+logger] = "off"
		}
	}
	// A provider builds large tables as it starts, and collecting meanwhile frees little. The limit
	// keeps a large plan from growing fivefold. Building a schema takes too much memory for this.
	if p.cached {
		env["GOGC"], env["GOMEMLIMIT"] = "400", "1GiB"
	}
	maps.Copy(env, p.front.run.Env)
	delete(env, "PLUGIN_CLIENT_CERT")
	env["TF_PLUGIN_MAGIC_COOKIE"] = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2" // The protocol's constant; no secret.
	env["PLUGIN_PROTOCOL_VERSIONS"] = "5,6"
	env["PLUGIN_UNIX_SOCKET_DIR"] = p.front.keeper.dir
	var list []string
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// cacheKey names a provider's schemas by its content, which also fixes its protocol, and by the
// environment: a variable can switch features on, or make a required argument optional. Of a
// credential or a path, which differ from run to run, it takes only that they are set.
func cacheKey(content providers.Hash, run Run) string {
	var key struct {
		Content providers.Hash
		Env     map[string]*string // Nil for what is only known to be set.
	}
	key.Content, key.Env = content, map[string]*string{}
	for name, value := range run.Env {
		if strings.HasPrefix(name, "DRIFTLESS_") || strings.HasPrefix(name, "TF_VAR_") || name == "TF_WORKSPACE" {
			continue
		}
		// A credential set can hold switches too.
		isSwitch := slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
		if filepath.IsAbs(value) || slices.Contains(run.Secret, name) && !isSwitch {
			key.Env[name] = nil
		} else {
			key.Env[name] = &value
		}
	}
	return digest.Of(key)
}

// overridesProviders reports whether the user may have told the engine to run other providers than the locked ones.
func overridesProviders(run Run) bool {
	return run.Env["TF_REATTACH_PROVIDERS"] != "" || strings.Contains(providers.CLIConfig(run.ModuleDir, run.Env), "dev_overrides")
}
