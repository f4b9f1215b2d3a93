// Package backend decides where a stack's state is kept, and names that place.
package backend

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"driftless/internal/module"
	"driftless/internal/stack"
)

// Local is the type of the backend that is a file.
const Local = "local"

// IsHCP reports whether a type of backend is HCP Terraform, or a service that acts like it.
func IsHCP(backendType string) bool { return backendType == "remote" || backendType == "cloud" }

// Choice is how the engine is told about the backend.
type Choice struct {
	// Backend holds the type, and the settings to give to init beside the module's own.
	stack.Backend
	// Override is set if the module does not itself declare a backend of this type.
	Override bool
	// Warning says how the manifest departs from the module's own backend.
	Warning string
}

// Choose takes the first of: the manifest's backend, the module's own, the daemon's default, and
// a file in stateDir.
func Choose(manifest *stack.Backend, own *module.Backend, fallback *stack.Backend, stateDir string) Choice {
	switch {
	case manifest != nil && own != nil && manifest.Type == own.Type:
		choice := Choice{Backend: *manifest}
		if changed := differing(own.Settings, manifest.Settings); len(changed) > 0 {
			choice.Warning = fmt.Sprintf("the manifest changes %q of the %s backend in %s", changed, own.Type, own.File)
		}
		return choice
	case manifest != nil && own != nil:
		return Choice{Backend: *manifest, Override: true,
			Warning: fmt.Sprintf("the manifest replaces the %s backend in %s with %s", own.Type, own.File, manifest.Type)}
	case manifest != nil:
		return Choice{Backend: *manifest, Override: true}
	case own != nil:
		return Choice{Backend: stack.Backend{Type: own.Type}}
	case fallback != nil:
		return Choice{Backend: *fallback, Override: true}
	}
	choice := Choice{Backend: stack.Backend{Type: Local}, Override: true}
	choice.Attributes = Resolved{Type: Local}.Rehome(stateDir)
	return choice
}

func differing(own, given stack.Settings) []string {
	var names []string
	for name, value := range given.Attributes {
		if was, set := own.Attributes[name]; set && string(was) != string(value) {
			names = append(names, name)
		}
	}
	for name, block := range given.Blocks {
		if was, set := own.Blocks[name]; set && !reflect.DeepEqual(was, block) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// With returns the choice with more settings.
func (c Choice) With(attributes map[string]json.RawMessage) Choice {
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, c.Attributes)
	maps.Copy(merged, attributes)
	c.Attributes = merged
	return c
}

// File is a local backend at an absolute path.
func File(path string) *stack.Backend {
	return &stack.Backend{Type: Local, Settings: stack.Settings{Attributes: map[string]json.RawMessage{"path": quote(filepath.Clean(path))}}}
}

func quote(text string) json.RawMessage {
	data, _ := json.Marshal(text) // A string always marshals.
	return data
}
