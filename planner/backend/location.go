package backend

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// LocalLocation names the state in a file.
func LocalLocation(file string) stack.Location { return stack.Location(Local + " " + file) }

// Location names the state that the backend and workspace come to. Two stacks that write one state
// destroy each other's resources, so every way to write a place must give the same name: it is
// worked out as the backend does, defaults included. Credentials, regions and locking are no part of it.
func (r Resolved) Location(workspace string, env map[string]string) stack.Location {
	if file := r.StateFile(workspace); file != "" {
		return LocalLocation(file)
	}
	if !named(workspace) {
		workspace = ""
	}
	words := []string{r.Type}
	if IsHCP(r.Type) { // Both types reach the same workspaces.
		words[0] = "remote"
	}
	for _, p := range (place{r, workspace, env}).parts() {
		if p.value != "" {
			words = append(words, p.name+"="+p.value)
		}
	}
	return stack.Location(strings.Join(words, " "))
}

// place is all that says which state is meant. The default workspace is "".
type place struct {
	Resolved
	workspace string
	env       map[string]string
}

type part struct{ name, value string }

// parts end with the server, if there is one, as Location.Name needs.
func (p place) parts() []part {
	const file = "terraform.tfstate"
	bucket, key := part{"bucket", p.text("bucket")}, p.text("key")
	switch p.Type {
	case "s3":
		return []part{bucket, {"key", p.underWorkspace("env:", key)}, {"server", p.s3Server()}}
	case "oci":
		return []part{{"namespace", p.text("namespace")}, bucket, {"key", p.underWorkspace("tf-state-env", cmp.Or(key, file))}}
	case "gcs":
		return []part{bucket, {"key", path.Join(strings.TrimLeft(p.text("prefix"), "/"), cmp.Or(p.workspace, "default")+".tfstate")}}
	case "oss":
		return []part{bucket, {"key", path.Join(strings.Trim(p.textOr("prefix", "env:"), "/"), p.workspace, cmp.Or(key, file))}}
	case "cos":
		return []part{bucket, {"key", path.Join(p.text("prefix"), p.workspace, cmp.Or(key, file))}}
	case "azurerm":
		if p.workspace != "" {
			key += "env:" + p.workspace
		}
		return []part{{"account", p.text("storage_account_name")}, {"container", p.text("container_name")}, {"key", key}}
	case "http":
		return []part{{"address", withoutCredentials(p.setting("address", "TF_HTTP_ADDRESS"))}}
	case "consul":
		return []part{
			{"datacenter", p.text("datacenter")}, {"path", p.text("path")}, {"workspace", p.workspace},
			{"server", server(p.setting("address", "CONSUL_HTTP_ADDR"))},
		}
	case Kubernetes:
		return []part{
			{"namespace", p.secretNamespace()}, {"secret", p.secretName(p.workspace)},
			{"server", cmp.Or(server(p.setting("host", "KUBE_HOST")), p.setting("config_context", "KUBE_CTX"))},
		}
	case "pg":
		return p.postgres()
	case "remote", "cloud":
		return p.hcp()
	}
	// Any setting of an unknown backend may be a secret, or may name the state.
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.Config)) {
		fmt.Fprintln(&all, name, p.text(name))
	}
	return []part{{"settings", digest(all.String())}, {"workspace", p.workspace}}
}

// s3Server is "" for AWS, all of whose endpoints reach the same buckets.
func (p place) s3Server() string {
	var endpoints struct{ S3 string }
	_ = json.Unmarshal(p.Config["endpoints"], &endpoints) // Mostly there are none.
	name := strings.ToLower(server(cmp.Or(endpoints.S3, p.setting("endpoint", "AWS_ENDPOINT_URL_S3"), p.env["AWS_S3_ENDPOINT"], p.env["AWS_ENDPOINT_URL"])))
	if strings.Contains(name, ".amazonaws.com") {
		return ""
	}
	return name
}

func (p place) hcp() []part {
	var workspaces struct{ Name, Prefix string }
	_ = json.Unmarshal(p.Config["workspaces"], &workspaces) // Without the block, the selected workspace is meant.
	return []part{
		{"hostname", strings.ToLower(cmp.Or(p.setting("hostname", "TF_CLOUD_HOSTNAME"), "app.terraform.io"))},
		{"organization", p.setting("organization", "TF_CLOUD_ORGANIZATION")},
		{"workspace", cmp.Or(workspaces.Name, workspaces.Prefix+strings.TrimPrefix(p.workspace, workspaces.Prefix))},
	}
}

// setting falls back on the variable that the backend reads in its place.
func (p place) setting(name, variable string) string { return cmp.Or(p.text(name), p.env[variable]) }

// textOr is for a setting whose default is not what "" means.
func (p place) textOr(name, unset string) string {
	_ = json.Unmarshal(p.Config[name], &unset) // Null leaves it as it is.
	return unset
}

func (p place) underWorkspace(defaultPrefix, key string) string {
	if p.workspace == "" {
		return key
	}
	return path.Join(p.textOr("workspace_key_prefix", defaultPrefix), p.workspace, key)
}

var userInfo = regexp.MustCompile(`(://)[^/\s]*@`)

// withoutCredentials drops a URL's password. Its query can hold a token as well as a name, so it is digested.
func withoutCredentials(address string) string {
	address, query, found := strings.Cut(userInfo.ReplaceAllString(address, "$1"), "?")
	if found {
		return address + "?" + digest(query)
	}
	return address
}

// server is an address less its scheme, which is often optional.
func server(address string) string {
	address = withoutCredentials(address)
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	return strings.TrimSuffix(address, "/")
}

func digest(text string) string { return fmt.Sprintf("#%.4x", sha256.Sum256([]byte(text))) }
