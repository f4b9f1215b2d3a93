package config

import (
	"net/url"
	"strings"

	"driftless/internal/hclfile"
	"driftless/sources/gitrepo"
)

// parseRemote reads a git URL, or git's short form user@host:path. It reports false for a local repository.
func parseRemote(text string) (url.URL, bool) {
	address, err := gitrepo.ParseAddress(text)
	return address.URL(), err == nil && !address.Local()
}

// repositoryPath is a remote's path as a forge names it.
func repositoryPath(remote url.URL) string {
	return strings.TrimSuffix(strings.Trim(remote.Path, "/"), ".git")
}

// forgeOf tells a forge's front page and a repository's name from where it is cloned. A forge may
// stand under a path: given is its URL, if the configuration says.
func forgeOf(clone, kind, given string) (site, repository string) {
	remote, ok := parseRemote(clone)
	if !ok {
		return "", ""
	}
	repository = repositoryPath(remote)
	if !isHTTP(&remote) {
		// GitHub and GitLab serve SSH on port 443 under these names.
		host := strings.NewReplacer("ssh.github.com", "github.com", "altssh.gitlab.com", "gitlab.com").Replace(remote.Hostname())
		return "https://" + host, repository
	}
	site = remote.Scheme + "://" + remote.Host
	if rest, under := strings.CutPrefix(site+"/"+repository, given+"/"); given != "" && under {
		return given, rest
	}
	// Only GitLab has subgroups. Elsewhere, what comes before OWNER/NAME is the forge's own path.
	if parts := strings.Split(repository, "/"); kind != "gitlab" && len(parts) > 2 {
		return site + "/" + strings.Join(parts[:len(parts)-2], "/"), strings.Join(parts[len(parts)-2:], "/")
	}
	return site, repository
}

func isHTTP(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// httpURL reads the URL of a web server.
func httpURL(b *hclfile.Body, key string, into *string) *url.URL {
	if !b.Text(key, into) {
		return nil
	}
	*into = strings.TrimSpace(*into)
	parsed, err := url.Parse(*into)
	if err != nil || !isHTTP(parsed) {
		b.Fail(key, "%s must be a URL that starts with https:// or http://", key)
		return nil
	}
	return parsed
}

// baseURL reads a URL that paths are added to, and drops its final slash.
func baseURL(b *hclfile.Body, key string, into *string) {
	if parsed := httpURL(b, key, into); parsed != nil && (parsed.RawQuery != "" || parsed.Fragment != "") {
		b.Fail(key, `%s cannot have a "?" or "#" part`, key)
	}
	*into = strings.TrimRight(*into, "/")
}
