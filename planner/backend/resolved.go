package backend

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"driftless/internal/durable"
)

// Resolved is a backend as init left it: files, variables and overrides are all taken in.
type Resolved struct {
	Type   string                     `json:"type"`
	Config map[string]json.RawMessage `json:"config"`
}

// Read returns the backend that the engine's data directory was initialised with.
func Read(dataDir string) (Resolved, error) {
	saved, err := durable.ReadJSON[struct {
		Backend Resolved `json:"backend"`
	}](filepath.Join(dataDir, "terraform.tfstate"))
	if err != nil || saved.Backend.Type == "" {
		return Resolved{}, fmt.Errorf("init recorded no backend in %s: %w", dataDir, cmp.Or(err, errors.New("the file names none")))
	}
	return saved.Backend, nil
}

// text returns a setting as text. One that is not a string is given as its JSON.
func (r Resolved) text(name string) string {
	var value string
	if json.Unmarshal(r.Config[name], &value) != nil {
		return string(r.Config[name])
	}
	return value
}

func (r Resolved) localPaths() (file, workspaces string) {
	return cmp.Or(r.text("path"), "terraform.tfstate"), cmp.Or(r.text("workspace_dir"), "terraform.tfstate.d")
}

// Rehome returns the settings that move a local backend's relative paths, which would lie in the
// work tree, into stateDir. It is empty if there are none.
func (r Resolved) Rehome(stateDir string) map[string]json.RawMessage {
	settings := map[string]json.RawMessage{}
	if r.Type != Local {
		return settings
	}
	file, workspaces := r.localPaths()
	for name, path := range map[string]string{"path": file, "workspace_dir": workspaces} {
		if !filepath.IsAbs(path) {
			settings[name] = quote(filepath.Join(stateDir, filepath.Base(filepath.Join("/", path))))
		}
	}
	return settings
}

// StateFile is the path of a local backend's state, or "" for any other backend.
func (r Resolved) StateFile(workspace string) string {
	if r.Type != Local {
		return ""
	}
	file, workspaces := r.localPaths()
	if named(workspace) {
		return filepath.Join(workspaces, workspace, "terraform.tfstate")
	}
	return filepath.Clean(file)
}

func named(workspace string) bool { return workspace != "" && workspace != "default" }
