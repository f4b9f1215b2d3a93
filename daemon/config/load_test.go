package config_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"

	"driftless/daemon/config"
	"driftless/internal/rig"
	"driftless/sources/manifest"
)

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, dir, content string) *config.Config {
	t.Helper()
	cfg, err := config.Load(write(t, dir, "config.hcl", content))
	must(t, err)
	return cfg
}

func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestAnEmptyFileHasTheDefaults(t *testing.T) {
	c := load(t, t.TempDir(), "")
	expect(t, "/var/lib/driftless/driftless.sock 127.0.0.1:8420 127.0.0.1:9420 0 30m0s false true true",
		c.Socket(), c.Listen, c.MetricsListen, c.Workers, c.ShutdownGrace, c.InheritEnv, c.Engine.Accelerate, c.Engine.Download)
	expect(t, "0 * * * * true {20 30 12} []", c.Backups.Schedule, c.Backups.Encrypt, c.Backups.Keep, c.Secrets())
}

func TestEveryKey(t *testing.T) {
	t.Setenv("TEST_WORKERS", "3")
	dir := filepath.Join(t.TempDir(), "my config")
	content, err := os.ReadFile("testdata/every-key.hcl")
	must(t, err)
	keys := rig.SampleKeys(t)
	rig.WriteFiles(t, dir, map[string]string{"tofurc": "", "key.pem": keys.Private, "ca.pem": keys.Cert, "hosts": keys.KnownHost, "signer": keys.Authorized})
	write(t, dir, "clé secrète", "\uFEFFHUSH-hook\r\n")
	backendKey := write(t, dir, "backend", "HUSH-backend\n")
	c := load(t, dir, "\uFEFF"+strings.ReplaceAll(string(content), "\n", "\r\n"))
	long := strings.NewReplacer("DIR", dir, "PRIVATE", keys.Private, "CERT", keys.Cert, "HOST", keys.KnownHost, "SIGNER", keys.Authorized)
	is := func(want string, got ...any) { t.Helper(); expect(t, long.Replace(want), got...) }

	is("DIR/data :0  https://driftless.example.com 3 5m0s [apps]", c.DataDir, c.Listen, c.MetricsListen, c.PublicURL, c.Workers, c.ShutdownGrace, c.OutputNamespaces)
	is("{terraform [/opt/engines DIR/bin] [DIR/providers] DIR/tofurc false false https://mirror.example.com -----BEGIN PGP PUBLIC KEY BLOCK-----}", c.Engine)
	s := c.Sources[0]
	is("infra git@git.example.com:acme/infra.git main 2m0s 20s [prod/**] http://proxy.example.com [SIGNER] HUSH-hook [aws]",
		s.Name, s.URL, s.Ref, s.Poll, s.Timeout, s.Paths, s.Proxy, s.SigningKeys, s.WebhookSecret, s.Credentials)
	is("{bot HUSH-git PRIVATE HOST CERT} HUSH-modules", s.Login, s.Hosts["example.com:8443"].Token)
	is("&{1 2 HUSH-app\nPRIVATE https://git.example.com/api/v3} &{github https://git.example.com HUSH-forge acme/infra true}", s.GitHubApp, s.Forge)
	is("DIR/repos/a b 1m0s "+filepath.Dir(dir)+"/plain", c.Sources[1].URL, c.Sources[1].Poll, c.Sources[2].Dir)
	is("@daily s3://backups/driftless false {20 7 12} HUSH-env", c.Backups.Schedule, c.Backups.URL, c.Backups.Encrypt, c.Backups.Keep, c.Backups.Env["AWS_SECRET_ACCESS_KEY"])
	is("[AWS_WEB_IDENTITY_*] [{oncall HUSH-0123456789ab approver [infra/prod/**]}]", c.Credentials["aws"].InheritEnv, c.Tokens)
	is("&{https://id.example.com/ driftless HUSH-oidc groups [groups] [{everyone viewer []}]}", c.OIDC)
	is("[{webhook https://example.com/HUSH-url HUSH-notify [drift] [infra/**]}] [{tags [conftest test -]} {own [DIR/check.sh]}]", c.Notify, c.Policies)
	is("&{runs example.com/driftless https://driftless.example.com runner map[aws:aws-runner] map[cpu:1] map[memory:2Gi] map[pool:infra] "+
		"map[team:platform] map[example.com/a:b] [{infra Equal yes NoSchedule}] [pull]}", c.Runner)
	is("[PRIVATE HUSH-0123456789ab HUSH-app\nPRIVATE HUSH-backend HUSH-db HUSH-env HUSH-file HUSH-forge HUSH-git HUSH-hook "+
		"HUSH-modules HUSH-notify HUSH-oidc https://example.com/HUSH-url]", c.Secrets())

	specs, err := manifest.Parse("infra", "app", nil, s.Defaults)
	must(t, err)
	values, err := manifest.Resolve(specs[0], nil, c.Credentials["aws"].Secrets)
	must(t, err)
	is(`manual "3" "HUSH-db"`, specs[0].Apply, string(values["workers"].JSON), string(values["password"].JSON))

	must(t, os.Remove(backendKey)) // What was loaded stays as it was.
	backend, err := c.DefaultBackend.For("infra/db")
	must(t, err)
	is(`s3 "infra/db.tfstate" "HUSH-backend"`, backend.Type, string(backend.Attributes["key"]), string(backend.Attributes["secret_key"]))
	if _, err := os.Stat(c.DataDir); err == nil {
		t.Error("Load made the data directory")
	}
}

func TestACredentialKeepsItsBytes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "password", "e\u0301te\u0301")
	expect(t, "e\u0301te\u0301", load(t, dir, `credentials "a" { env = { A = file("password") } }`).Credentials["a"].Env["A"])
}

// savings is a text as editors and shells save it.
func savings(text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	return map[string]string{
		"clean": text, "CRLF": windows, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + text, "UTF-16": wide, "no final newline": strings.TrimSpace(text),
		"blank lines": "\n" + text + "\n\n", "trailing blanks": strings.TrimSpace(text) + " \t\n",
	}
}

func TestSecretsAsPeopleSaveThem(t *testing.T) {
	const secret = "se\u0301same-0123456789"
	keys := rig.SampleKeys(t)
	identity, err := age.GenerateX25519Identity()
	must(t, err)
	for name, content := range savings(`source "a" {
	url            = "https://example.com/a/b"
	token          = file("mes clés/secret")
	webhook_secret = file("mes clés/secret")
	ssh_key        = file("mes clés/key")
	known_hosts    = file("mes clés/hosts")
	forge "gitea" { token = env("TEST_SECRET") }
}
token "a" { value = file("mes clés/secret") }
backups { identity = file("mes clés/age") }
`) {
		dir := t.TempDir()
		t.Setenv("TEST_SECRET", secret+"\n")
		write(t, dir, "mes clés/secret", savings(secret + "\n")[name])
		write(t, dir, "mes clés/key", savings(keys.Private + "\n")[name])
		write(t, dir, "mes clés/hosts", savings(keys.KnownHost + "\n")[name])
		write(t, dir, "mes clés/age", savings("# created\n" + identity.String() + "\n")[name])
		c := load(t, dir, content)
		s := c.Sources[0]
		got := []string{s.Login.Token, s.WebhookSecret, s.Forge.Token, c.Tokens[0].Value, s.Login.SSHKey, s.Login.KnownHosts, c.Backups.Identity}
		if want := []string{secret, secret, secret, secret, keys.Private, keys.KnownHost, "# created\n" + identity.String()}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFilesAreCopies(t *testing.T) {
	const keytab, raw = "\x05\x02\x00\r\n\xff\n", "\xff\xfe\x01\xdcab"
	dir := t.TempDir()
	write(t, dir, "keytab", keytab)
	write(t, dir, "key", "\uFEFFa\r\nb\r\n")
	write(t, dir, "wide", "\xff\xfe{\x00}\x00\r\x00\n\x00")
	write(t, dir, "raw", raw)
	sets := load(t, dir, `credentials "a" { files = { WIDE = file("wide"), RAW = file("raw"), KEYTAB = file("keytab"), KEY = file("key"), MADE = "<${file("key")}>" } }
credentials "none" { files = null }`).Credentials
	want := map[string][]byte{"WIDE": []byte("{}\n"), "RAW": []byte(raw), "KEYTAB": []byte(keytab), "KEY": []byte("a\nb\n"), "MADE": []byte("<a\nb>")}
	if !maps.EqualFunc(sets["a"].Files, want, slices.Equal) || len(sets["none"].Files) > 0 {
		t.Errorf("got %q and %q", sets["a"].Files, sets["none"].Files)
	}
}

func TestForgeFollowsTheSource(t *testing.T) {
	for _, test := range []struct{ clone, kind, url, want string }{
		{"https://example.com/acme/infra.git", "github", "null", "https://example.com acme/infra"},
		{"ssh://git@example.com:2222/acme/team/infra.git", "gitlab", "null", "https://example.com acme/team/infra"},
		{"http://127.0.0.1:3000/git/acme/infra/", "gitea", "null", "http://127.0.0.1:3000/git acme/infra"},
		{"https://example.com/lab/acme/infra", "gitlab", `"https://example.com/lab/"`, "https://example.com/lab acme/infra"},
	} {
		forge := load(t, t.TempDir(), fmt.Sprintf("source a {\n url = %q\n forge %s {\n token = \"t\"\n url = %s\n}\n}", test.clone, test.kind, test.url)).Sources[0].Forge
		expect(t, test.want, forge.URL, forge.Repository)
	}
}

// faults maps a configuration to the start of its error, after the file's name.
func faults() map[string]string {
	source := func(body string) string { return "source \"a\" {\n url = \"/r\"\n " + body + "\n}" }
	token := func(name, body string) string { return "token " + name + " {\n " + body + "\n}\n" }
	const good = `value = "HUSH-0123456789ab"`
	return map[string]string{
		`datadir = "x"`:                  `1: unknown key "datadir"; the nearest valid key is "data_dir"`,
		`listen = "8420"`:                `1: listen must be HOST:PORT`,
		`listen = "127.0.0.1:9420"`:      `1: listen and metrics_listen cannot be the same`,
		`public_url = "HUSH"`:            `1: public_url must be a URL`,
		`workers = "HUSH"`:               `1: workers must be a whole number`,
		`data_dir = HUSH`:                `1: this name cannot be used here`,
		`data_dir = env("TEST_UNSET")`:   `1: env(): the environment variable "TEST_UNSET" is not set`,
		`data_dir = file("absent")`:      `1: file(): open `,
		`data_dir = file(".")`:           `1: file(): read `,
		`data_dir = file("HUSH\nHUSH")`:  `1: file(): it takes a file's path`,
		`data_dir = file("latin")`:       `1: file(): `,
		`data_dir = jsondecode("HUSH")`:  `1: jsondecode() cannot take`,
		`engine { mirror_key = "HUSH" }`: `1: mirror_key must be an armored`,
		`engine { cli_config = "x" }`:    `1: cli_config must be the path of a file`,

		`source "a" { url = "htps://a:HUSH@example.com/a" }`: `1: url: the scheme "htps" is not supported`,
		`source "a" { url = "example.com/acme/infra" }`:      `1: url names no directory`,
		`source "a" {}`:                                      `1: a source takes either url`,
		`source "a/b" { dir = "x" }`:                         `1: a source's name`,
		source("") + "\n" + source(""):                       `5: source "a" is already defined`,
		source(`dir = "x"`):                                  `1: a source takes either url`,
		source(`webhook_secret = ""`):                        `3: webhook_secret is empty`,
		source(`token = "# a note\nHUSH"`):                   `3: token holds several lines`,
		`credentials "a" { files = { A = file("absent") } }`: `1: file(): open `,
		source(`proxy = "a:HUSH@b"`):                         `3: proxy: it must be a URL`,
		source(`ssh_key = "HUSH"`):                           `3: ssh_key must be a private key without a passphrase, and not a path`,
		source(`known_hosts = "HUSH"`):                       `3: known_hosts must be lines of a known_hosts file, and not a path`,
		source(`ca_cert = "-----BEGIN \nHUSH"`):              `3: ca_cert must be PEM certificates`,
		source(`signing_keys = ["HUSH.asc"]`):                `3: signing_keys: item 1 must hold`,
		source(`paths = []`):                                 `3: paths is an empty list`,
		source(`signing_keys = []`):                          `3: signing_keys is an empty list`,
		source(`credentials = ["a"]`):                        `3: credentials takes the name of a credential set`,
		source(`defaults { aply = 1 }`):                      `3: unknown key "aply"; the nearest valid key is "apply"`,

		source("defaults {\nhook \"after_apply\" { command = [\"curl\", \"-u\", \"a:${env(\"PATH\")}\"] }\n}"): `4: a hook's command cannot use file() or env()`,
		source("github_app {\napp_id = 1\ninstallation_id = 2\nprivate_key = \"-----BEGIN \\nHUSH\"\n}"):       `6: private_key must be the App's RSA private key`,

		source(`defaults { name = "a" }`):                       `3: name cannot be a default`,
		source(`forge "gitea" { token = "HUSH" }`):              `3: the source's url does not tell where the forge is`,
		source(`forge "cvs" { token = "HUSH" }`):                `3: the label of this block must be "github"`,
		`credentials "a" { env = { TF_CLI_ARGS = "HUSH" } }`:    `1: env: TF_CLI_ARGS cannot be set`,
		`credentials "a" { inherit_env = ["A=HUSH"] }`:          `1: inherit_env takes names`,
		"credentials aws {}\nbackups { credentials = \"awz\" }": `2: credentials names a credential set that is not defined; the nearest is "aws"`,
		`default_backend "s3" { key = "HUSH" }`:                 `1: default_backend would give every stack the same state`,
		`default_backend "s3" { key = stack.name }`:             `1: Unsupported attribute`,
		`backups { url = "s3://b" }`:                            `1: url needs recipients`,
		`backups { identity = "HUSH" }`:                         `1: identity is not an age private key`,
		"tls {\n cert = \"HUSH\"\n key = \"HUSH\"\n}":           `1: cert and key must be a PEM`,

		token("a", `value = "HUSH-0123456789"`):   `2: a token must be at least 16 characters`,
		token("a", `value = "HUSH 0123456789ab"`): `2: the token holds a space`,
		token("a", good) + token("b", good):       `5: token "a" has the same value`,
		token("a", good+"\nrole = \"HUSH\""):      `3: role: must be "viewer", "approver" or "admin"`,
		token("a", good+"\nstacks = []"):          `3: stacks is an empty list`,
		`oidc {}`:                                 `1: issuer is required`,
		`notify "slack" { url = "HUSH" }`:         `1: url must be a URL`,
		`runner "kubernetes" { image = "a" }`:     `1: namespace is required`,
	}
}

func TestFaults(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "latin", "HUSH\xe9")
	for content, want := range faults() {
		path := write(t, dir, "config.hcl", content)
		if _, err := config.Load(path); err == nil || !strings.HasPrefix(err.Error(), path+":"+want) || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%s\n got %v\nwant %s", content, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for content := range faults() {
		f.Add(content)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		path := write(t, dir, "config.hcl", content)
		if _, err := config.Load(path); err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
