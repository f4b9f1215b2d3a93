// Package config reads the daemon's configuration, and says when it has changed.
package config

import (
	"path/filepath"
	"sync/atomic"
	"time"

	"driftless/backups"
	"driftless/internal/stack"
	"driftless/sources"
)

// Config is the daemon's configuration, with every default filled in and every path absolute.
// It holds secrets. Nothing changes it once it is loaded: a reload makes another.
type Config struct {
	// Path is the file that it came from, or empty.
	Path string
	// InheritEnv hands the engine the daemon's whole environment.
	InheritEnv bool

	DataDir string
	// Listen and MetricsListen are empty when turned off.
	Listen, MetricsListen string
	// PublicURL has no final slash.
	PublicURL string
	// Workers is 0 when the daemon is to choose.
	Workers       int
	ShutdownGrace time.Duration
	TLS           *TLS

	Engine         Engine
	Sources        []Source
	Credentials    map[string]stack.Credentials
	DefaultBackend *DefaultBackend
	Backups        Backups
	Tokens         []Token
	OIDC           *OIDC
	Notify         []Notify
	Policies       []stack.Policy
	// OutputNamespaces lists where a manifest's outputs.kubernetes_secret may write.
	OutputNamespaces []string
	Runner           *KubernetesRunner

	// seen is the files as they were when loaded, or when Watch last reported them.
	seen *atomic.Pointer[contents]
}

// Socket is where the daemon serves its API to this machine.
func (c *Config) Socket() string { return filepath.Join(c.DataDir, "driftless.sock") }

// TLS is the certificate chain and key of the listener, as PEM.
type TLS struct{ Cert, Key string }

// Engine says where engines and providers come from.
type Engine struct {
	// Default is empty for tofu if it is installed, else terraform.
	Default          stack.Engine
	Dirs, PluginDirs []string
	// CLIConfig is the path of the engine's CLI configuration.
	CLIConfig            string
	Accelerate, Download bool
	// Mirror replaces the makers' download sites, and MirrorKey their signing keys.
	Mirror, MirrorKey string
}

// Source is a source, and what the daemon does around it.
type Source struct {
	sources.Config
	Poll          time.Duration
	WebhookSecret string
	// Credentials names the sets that its manifests may name.
	Credentials []string
	Forge       *Forge
}

// Forge is where a source's commit statuses and pull request comments go.
type Forge struct {
	// Kind is "github", "gitlab" or "gitea".
	Kind string
	// URL is the forge's front page, such as https://github.com, with no final slash.
	URL string
	// Token is empty only if the source signs in as a GitHub App.
	Token string
	// Repository is "OWNER/NAME"; on GitLab, with any subgroups.
	Repository   string
	PullRequests bool
}

// Backups says when snapshots are taken and where they are kept.
type Backups struct {
	Schedule string
	backups.Config
}

// Role is what someone who has signed in may do.
type Role string

// The roles, each of which may do all that the one before it may.
const (
	Viewer   Role = "viewer"
	Approver Role = "approver"
	Admin    Role = "admin"
)

// Token is a bearer token. With no Stacks, it reaches every stack.
type Token struct {
	Name, Value string
	Role        Role
	Stacks      []string
}

// OIDC is an identity provider, and the roles of its groups.
type OIDC struct {
	Issuer, ClientID, ClientSecret, GroupsClaim string
	Scopes                                      []string
	Groups                                      []Group
}

// Group gives a role to the members of one of the identity provider's groups.
type Group struct {
	Name   string
	Role   Role
	Stacks []string
}

// Notify is a receiver of notifications. With no Events or no Stacks, it gets those of all.
type Notify struct {
	// Kind is "slack" or "webhook".
	Kind, URL string
	// Secret signs a webhook's body.
	Secret         string
	Events, Stacks []string
}

// KubernetesRunner runs each plan and apply as a Job.
type KubernetesRunner struct {
	Namespace, Image string
	// DaemonURL is where a Job reaches the daemon's listener.
	DaemonURL      string
	ServiceAccount string
	// ServiceAccounts maps a credential set to the account of the Jobs that use it.
	ServiceAccounts                   map[string]string
	Requests, Limits                  map[string]string
	NodeSelector, Labels, Annotations map[string]string
	Tolerations                       []Toleration
	ImagePullSecrets                  []string
}

// Toleration lets a Job run on tainted nodes.
type Toleration struct{ Key, Operator, Value, Effect string }

const defaultPoll = time.Minute

// defaults is the configuration of an empty file.
func defaults() *Config {
	return &Config{
		DataDir: "/var/lib/driftless", Listen: "127.0.0.1:8420", MetricsListen: "127.0.0.1:9420",
		ShutdownGrace: 30 * time.Minute,
		Engine:        Engine{Accelerate: true, Download: true},
		Credentials:   map[string]stack.Credentials{},
		Backups:       Backups{Schedule: "0 * * * *", Config: backups.Config{Encrypt: true, Keep: backups.DefaultKeep()}},
	}
}
