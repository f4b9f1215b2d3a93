package backend

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/stack"
)

var errNoBackend = errors.New("the file names none")

// part is a setting that says which state is meant, and the variable that the backend reads in its place.
type part struct{ setting, env string }

// identity lists the parts of a backend's location. Credentials, regions and locking are not among them.
func identity(backendType string) []part {
	switch backendType {
	case "s3":
		return []part{{"bucket", ""}, {"key", ""}, {"workspace_key_prefix", ""}}
	case "gcs":
		return []part{{"bucket", ""}, {"prefix", ""}}
	case "azurerm":
		return []part{{"storage_account_name", ""}, {"container_name", ""}, {"key", ""}}
	case "oss", "cos":
		return []part{{"bucket", ""}, {"prefix", ""}, {"key", ""}}
	case "oci":
		return []part{{"namespace", ""}, {"bucket", ""}, {"key", ""}, {"workspace_key_prefix", ""}}
	case "http":
		return []part{{"address", "TF_HTTP_ADDRESS"}}
	case "consul":
		return []part{{"address", "CONSUL_HTTP_ADDR"}, {"datacenter", ""}, {"path", ""}}
	case "pg":
		return []part{{"conn_str", "PG_CONN_STR"}, {"", "PGHOST"}, {"", "PGDATABASE"}, {"schema_name", "PG_SCHEMA_NAME"}, {"table_name", "PG_TABLE_NAME"}}
	case "kubernetes":
		return []part{{"host", "KUBE_HOST"}, {"config_context", "KUBE_CTX"}, {"namespace", "KUBE_NAMESPACE"}, {"secret_suffix", ""}}
	case "remote", "cloud":
		return []part{{"hostname", "TF_CLOUD_HOSTNAME"}, {"organization", "TF_CLOUD_ORGANIZATION"}, {"workspaces", ""}}
	}
	return nil
}

// LocalLocation names the state in a file.
func LocalLocation(file string) stack.Location { return stack.Location(Local + " " + file) }

// Location names the state that the backend and workspace come to.
func (r Resolved) Location(workspace string, env map[string]string) stack.Location {
	if file := r.StateFile(workspace); file != "" {
		return LocalLocation(file)
	}
	words := []string{r.Type}
	parts := identity(r.Type)
	for _, p := range parts {
		value := r.text(p.setting)
		if value == "" {
			value = env[p.env]
		}
		if value != "" && (named(workspace) || p.setting != "workspace_key_prefix") {
			name := p.setting
			if name == "" {
				name = p.env
			}
			words = append(words, name+"="+withoutCredentials(value))
		}
	}
	if parts == nil { // Any setting of an unknown backend may be a secret, or may name the state.
		var all strings.Builder
		for _, name := range slices.Sorted(maps.Keys(r.Config)) {
			fmt.Fprintln(&all, name, r.text(name))
		}
		words = append(words, digest(all.String()))
	}
	if named(workspace) {
		words = append(words, "workspace="+workspace)
	}
	return stack.Location(strings.Join(words, " "))
}

var (
	credentials = regexp.MustCompile(`(://)[^/\s]*@|\bpassword=(?:'[^']*'|[^\s&]*)`)
	layout      = regexp.MustCompile(`\s*\n\s*`)
)

// withoutCredentials drops passwords. A URL's query can hold a token as well as a name, so it is digested.
func withoutCredentials(value string) string {
	value = layout.ReplaceAllString(credentials.ReplaceAllString(value, "$1"), "")
	if address, query, found := strings.Cut(value, "?"); found {
		return address + "?" + digest(query)
	}
	return value
}

func digest(text string) string { return fmt.Sprintf("#%.4x", sha256.Sum256([]byte(text))) }
