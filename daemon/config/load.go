package config

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// Load reads and checks a configuration file. It writes nothing and uses no network.
func Load(path string) (*Config, error) {
	l, err := newLoader(path)
	if err != nil {
		return nil, err
	}
	if err := l.load(); err != nil {
		return nil, err
	}
	return l.cfg, nil
}

// loader reads one configuration.
type loader struct {
	cfg *Config
	// name is the file's path as it was given, for messages.
	name string
	*reads
}

func newLoader(path string) (*loader, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return loaderOf(path, absolute), nil
}

func loaderOf(name, absolute string) *loader {
	l := &loader{cfg: defaults(), name: name, reads: newReads(filepath.Dir(absolute))}
	l.cfg.Path = absolute
	return l
}

func (l *loader) parse() (*hcl.File, error) {
	content, err := l.readFile(l.cfg.Path)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	return hclfile.Parse(l.name, content)
}

func (l *loader) load() error {
	file, err := l.parse()
	if err != nil {
		return err
	}
	err = hclfile.Decode(file, l.context(), l.readTop)
	l.frozen = true
	l.cfg.seen = &atomic.Pointer[contents]{}
	l.cfg.seen.Store(&l.contents)
	return err
}

func (l *loader) readTop(b *hclfile.Body) {
	c := l.cfg
	l.path(b, "data_dir", &c.DataDir)
	address(b, "listen", &c.Listen)
	address(b, "metrics_listen", &c.MetricsListen)
	if _, port, _ := net.SplitHostPort(c.Listen); c.Listen != "" && c.Listen == c.MetricsListen && port != "0" {
		b.Fail("metrics_listen", "listen and metrics_listen cannot be the same address")
	}
	baseURL(b, "public_url", &c.PublicURL)
	hclfile.Int(b, "workers", &c.Workers, 0)
	b.Duration("shutdown_grace", &c.ShutdownGrace)
	b.Strings("output_namespaces", &c.OutputNamespaces)

	b.NamedBlocks("credentials", l.readCredentials) // First, for other blocks name them.
	b.NamedBlocks("source", l.readSource)
	b.Block("tls", l.readTLS)
	b.Block("engine", l.readEngine)
	b.LabelledBlock("default_backend", l.readDefaultBackend)
	b.Block("backups", l.readBackups)
	b.NamedBlocks("token", l.readToken)
	b.Block("oidc", l.readOIDC)
	b.LabelledBlocks("notify", l.readNotify)
	b.NamedBlocks("policy", l.readPolicy)
	b.LabelledBlock("runner", l.readRunner)
}

// path reads a path, which starts at the configuration's directory.
func (l *loader) path(b *hclfile.Body, key string, into *string) bool {
	set := b.Text(key, into)
	if set {
		*into = l.absolute(*into)
	}
	return set
}

func (l *loader) paths(b *hclfile.Body, key string, into *[]string) {
	b.Strings(key, into)
	for i, path := range *into {
		(*into)[i] = l.absolute(path)
	}
}

func address(b *hclfile.Body, key string, into *string) {
	if !b.String(key, into) || *into == "" {
		return
	}
	_, port, err := net.SplitHostPort(*into)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		b.Fail(key, `%s must be HOST:PORT, such as "127.0.0.1:8420", or "" to turn it off`, key)
	}
}

func (l *loader) readTLS(b *hclfile.Body) {
	pair := &TLS{}
	hasCert, hasKey := l.pasted(b, "cert", &pair.Cert), l.pasted(b, "key", &pair.Key)
	b.Require("cert", "key")
	if _, err := tls.X509KeyPair([]byte(pair.Cert), []byte(pair.Key)); hasCert && hasKey && err != nil {
		b.Fail("", `cert and key must be a PEM certificate and its private key, as in cert = file("tls.crt")`)
	}
	l.cfg.TLS = pair
}

func (l *loader) readEngine(b *hclfile.Body) {
	e := &l.cfg.Engine
	hclfile.OneOf(b, "default", &e.Default, stack.Tofu, stack.Terraform)
	l.paths(b, "dirs", &e.Dirs)
	l.paths(b, "plugin_dirs", &e.PluginDirs)
	// Without the file the engine would only warn, and then fetch from the public registries.
	if l.path(b, "cli_config", &e.CLIConfig) {
		if _, err := os.Stat(e.CLIConfig); err != nil {
			b.Fail("cli_config", "cli_config must be the path of a file that exists")
		}
	}
	b.Bool("accelerate", &e.Accelerate)
	b.Bool("download", &e.Download)
	baseURL(b, "mirror", &e.Mirror)
	l.material(b, "mirror_key", releaseKey(), &e.MirrorKey)
}

func (l *loader) readBackups(b *hclfile.Body) {
	c := &l.cfg.Backups
	manifest.ReadSchedule(b, &c.Schedule)
	b.Text("url", &c.URL)
	b.Strings("recipients", &c.Recipients)
	l.pasted(b, "identity", &c.Identity)
	b.Bool("encrypt", &c.Encrypt)
	if set := ""; b.Text("credentials", &set) {
		c.Env = l.credentialSet(b, "credentials", set).Env
	}
	b.Block("keep", func(keep *hclfile.Body) {
		hclfile.Int(keep, "last", &c.Keep.Last, 1)
		hclfile.Int(keep, "daily", &c.Keep.Daily, 0)
		hclfile.Int(keep, "monthly", &c.Keep.Monthly, 0)
	})
	if b.Sound() {
		b.Check("", c.Validate())
	}
}

func (l *loader) readPolicy(b *hclfile.Body) {
	policy := stack.Policy{Name: b.Label}
	b.Command("command", &policy.Command)
	// A bare name is looked for on PATH. A path must never be looked for in a work tree, where a
	// commit could supply the policy that judges it.
	if len(policy.Command) > 0 && filepath.Base(policy.Command[0]) != policy.Command[0] {
		policy.Command[0] = l.absolute(policy.Command[0])
	}
	l.cfg.Policies = append(l.cfg.Policies, policy)
}
