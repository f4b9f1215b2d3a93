package sources

import (
	"time"

	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// Config describes a source: a git repository by URL, or a plain directory by Dir.
type Config struct {
	Name string
	URL  string
	Dir  string
	// Ref is a branch, a tag or a commit. Empty means the remote's HEAD when first seen.
	Ref string
	// Paths holds globs of the directories whose manifests count. Empty means all.
	Paths    []string
	Defaults manifest.Defaults

	Login     stack.GitLogin
	GitHubApp *GitHubApp
	// Proxy is a URL. Empty means the environment's.
	Proxy string
	// SigningKeys holds armored GPG keys and authorized_keys lines. With any, only commits that one
	// of them signed are accepted.
	SigningKeys []string
	// Timeout bounds one fetch. Zero means five minutes.
	Timeout time.Duration
	// Hosts holds the logins for submodules and remote root modules on other hosts.
	Hosts map[string]stack.GitLogin
}

// GitHubApp is an installation of a GitHub App, whose short-lived tokens stand in for Login.Token.
type GitHubApp struct {
	AppID          int64
	InstallationID int64
	PrivateKey     string
	// APIURL, if empty, follows from the repository's host.
	APIURL string
}
