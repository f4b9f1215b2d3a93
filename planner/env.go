package planner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/stack"
)

var (
	// ambient fits what the engine always gets of the daemon's environment: how to find programs,
	// reach the network, trust certificates and write text.
	ambient = regexp.MustCompile(`^(PATH|TMPDIR|TZ|LANG|LANGUAGE|LC_.*|(?i:(HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(FILE|DIR)|` +
		`(AWS|CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH)|TF_CLI_CONFIG_FILE|AWS_EC2_METADATA_DISABLED|KUBERNETES_SERVICE_(HOST|PORT))$`)
	// controlled fits what is never inherited, besides what stack.CheckEnv refuses.
	controlled = regexp.MustCompile(`^(TF_LOG.*|TF_PLUGIN_CACHE_.*|NOTIFY_SOCKET|WATCHDOG_.*|PWD|OLDPWD|SHLVL|_)$`)
)

// environment builds the engine's environment, and names its secrets. Credentials come last, so
// that no manifest can change what its operator has set.
func (s Site) environment(spec stack.Spec, creds stack.Credentials) (env map[string]string, secret []string) {
	env = map[string]string{}
	named := map[string]string{}
	for _, entry := range s.Environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case stack.CheckEnv(name, value) != nil || controlled.MatchString(name):
		case ambient.MatchString(name):
			env[name] = value
		case slices.ContainsFunc(creds.InheritEnv, func(pattern string) bool { return fits(pattern, name) }):
			named[name] = value
		case s.Inherit:
			if env[name] = value; stack.InheritedSecret(name, value) {
				secret = append(secret, name)
			}
		}
	}
	if s.CLIConfig != "" {
		env["TF_CLI_CONFIG_FILE"] = s.CLIConfig
	}
	maps.Copy(env, spec.Env)
	maps.Copy(named, creds.Env)
	for name, value := range named {
		if env[name] = value; stack.SecretEnv(name, value) && name != "HOME" {
			secret = append(secret, name)
		}
	}
	return env, secret
}

func fits(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // The configuration has checked the pattern.
	return matched
}
