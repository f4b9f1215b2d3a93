package module

import (
	"path"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// split cuts a file's name into "main", ".tf" and ".json".
func split(name string) (stem, language, syntax string) {
	if strings.HasSuffix(name, ".json") {
		name, syntax = strings.TrimSuffix(name, ".json"), ".json"
	}
	language = path.Ext(name)
	return strings.TrimSuffix(name, language), language, syntax
}

// IsCode reports whether an engine would take a file of this name, without a directory, for configuration.
func IsCode(name string) bool {
	_, language, _ := split(name)
	return (language == ".tf" || language == ".tofu") && !strings.HasPrefix(name, ".")
}

// IsTofuOnly reports whether only OpenTofu reads a configuration file of this name.
func IsTofuOnly(name string) bool {
	_, language, _ := split(name)
	return language == ".tofu"
}

// IsAutoVarFile reports whether the engines read a variable file of this name without being told to.
func IsAutoVarFile(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func isOverride(name string) bool {
	stem, _, _ := split(name)
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// readBy picks from sorted names those that the engine reads: Terraform no .tofu file, and
// OpenTofu no x.tf beside an x.tofu.
func readBy(engine stack.Engine, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if IsTofuOnly(name) {
			return engine != stack.Tofu
		}
		stem, _, syntax := split(name)
		_, shadowed := slices.BinarySearch(names, stem+".tofu"+syntax)
		return shadowed && engine == stack.Tofu
	})
}
