package runner

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"driftless/internal/stack"
	"driftless/planner/engine"
)

// gitEnv is the environment in which the git program, called by init, can fetch private modules.
// Each login is offered to its own host only, and is written into no URL.
func (s *session) gitEnv() (engine.Extra, error) {
	g := gitSetup{session: s, env: engine.Extra{"GIT_TERMINAL_PROMPT": "0"}}
	g.settings, _ = strconv.Atoi(s.env["GIT_CONFIG_COUNT"]) // None, unless the caller's environment has some.
	for i, host := range slices.Sorted(maps.Keys(s.req.Git)) {
		if err := g.add(i, host, s.req.Git[host]); err != nil {
			return nil, err
		}
	}
	if g.ssh.Len() > 0 {
		config, err := s.writeScratch("ssh_config", g.ssh.String()+"Host *\n  BatchMode yes\n  Include ~/.ssh/config\n")
		if err != nil {
			return nil, err
		}
		g.env["DRIFTLESS_SSH_CONFIG"] = config
		g.env["GIT_SSH_COMMAND"] = `ssh -F "$DRIFTLESS_SSH_CONFIG"`
	}
	return g.env, nil
}

type gitSetup struct {
	session  *session
	env      engine.Extra
	settings int
	ssh      strings.Builder
}

func (g *gitSetup) set(key, value string) {
	g.env[fmt.Sprint("GIT_CONFIG_KEY_", g.settings)] = key
	g.env[fmt.Sprint("GIT_CONFIG_VALUE_", g.settings)] = value
	g.settings++
	g.env["GIT_CONFIG_COUNT"] = strconv.Itoa(g.settings)
}

func (g *gitSetup) add(i int, host string, login stack.GitLogin) error {
	name := (&url.URL{Host: host}).Hostname()
	if login.Token != "" {
		g.token(i, host, name, login)
	}
	if login.CA != "" {
		file, err := g.session.writeScratch(fmt.Sprint("ca-", i), login.CA)
		if err != nil {
			return err
		}
		// GIT_SSL_CAINFO would win over a setting. The system's certificates stay trusted through their folder.
		g.set("http.https://"+host+"/.sslCAInfo", file)
		if g.session.env["GIT_SSL_CAINFO"] != "" {
			g.env["GIT_SSL_CAINFO"] = file
		}
	}
	// Modules are fetched the way that the login allows, whichever way their source is written.
	switch {
	case name != host:
	case login.SSHKey == "" && login.Token != "":
		g.set("url.https://"+host+"/.insteadOf", "ssh://git@"+host+"/")
		g.set("url.https://"+host+"/.insteadOf", "git@"+host+":")
	case login.SSHKey != "" && login.Token == "":
		g.set("url.ssh://"+cmp.Or(login.Username, "git")+"@"+host+"/.insteadOf", "https://"+host+"/")
	}
	if login.SSHKey == "" {
		return nil
	}
	return g.key(i, name, login)
}

func (g *gitSetup) token(i int, host, name string, login stack.GitLogin) {
	user, token := fmt.Sprint("DRIFTLESS_GIT_USER_", i), fmt.Sprint("DRIFTLESS_GIT_TOKEN_", i)
	g.env[user], g.env[token] = cmp.Or(login.Username, "x-access-token"), login.Token
	// printf is built into the shell, so the token is on no command line.
	helper := fmt.Sprintf(`!f() { printf 'username=%%s\npassword=%%s\n' "$%s" "$%s"; }; f`, user, token)
	schemes := []string{"https"}
	if name == "localhost" || net.ParseIP(name).IsLoopback() {
		schemes = append(schemes, "http")
	}
	for _, scheme := range schemes {
		key := "credential." + scheme + "://" + host + ".helper"
		g.set(key, "") // No other helper may store the token.
		g.set(key, helper)
	}
}

func (g *gitSetup) key(i int, name string, login stack.GitLogin) error {
	// ssh refuses a key with CRLF, or with no final newline.
	key, err := g.session.writeScratch(fmt.Sprint("key-", i), strings.ReplaceAll(login.SSHKey, "\r", "")+"\n")
	if err != nil {
		return err
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace
	fmt.Fprintf(&g.ssh, "Host %s\n  IdentityFile \"%s\"\n  IdentitiesOnly yes\n  StrictHostKeyChecking yes\n", name, quote(key))
	if login.KnownHosts == "" {
		return nil
	}
	known, err := g.session.writeScratch(fmt.Sprint("known-hosts-", i), strings.ReplaceAll(login.KnownHosts, "\r", "")+"\n")
	fmt.Fprintf(&g.ssh, "  UserKnownHostsFile \"%s\"\n", quote(known))
	return err
}
