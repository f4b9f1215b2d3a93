package adopt

import (
	"fmt"
	"slices"
	"strings"

	"driftless/internal/module"
)

// warnings lists what a first manifest cannot know, and a wrong first plan would follow from.
func warnings(dir *directory) []string {
	all := []string{}
	backend := dir.code.Backend
	workspaces, hasBlock := backend.Settings.Blocks["workspaces"]
	named := workspaces.Attributes["name"] != nil
	switch {
	case hasBlock && !named:
		all = append(all, "the backend names several workspaces and none is set; set workspace, or write a stack block for each")
	case dir.usesWorkspace && !named:
		all = append(all, "the code uses terraform.workspace and none is set; set workspace, or write a stack block for each")
	}
	if missing := missingSettings(backend); len(missing) > 0 {
		all = append(all, fmt.Sprintf("the %s backend has no constant %s; give the rest with backend_files or a backend block", backend.Type, strings.Join(missing, " or ")))
	}
	if backend.Type == "local" {
		all = append(all, "the state is a local file, which the daemon does not have; move it to a remote backend, or bring it with `driftless restore --file`")
	}
	if unread := slices.DeleteFunc(slices.Clone(dir.files), readWithoutAsking); len(unread) > 0 {
		all = append(all, fmt.Sprintf("the engine does not read %s by itself; name what applies in var_files", strings.Join(unread, ", ")))
	}
	return all
}

// readWithoutAsking is false for a variable file that the engine reads only when told to.
func readWithoutAsking(name string) bool {
	return !isVarFile(name) || module.IsAutoVarFile(name)
}

// missingSettings lists those that a partial configuration leaves to init's arguments.
func missingSettings(backend *module.Backend) []string {
	needed := map[string][]string{
		"s3": {"bucket", "key"}, "gcs": {"bucket"}, "oss": {"bucket"}, "cos": {"bucket"}, "consul": {"path"},
		"azurerm": {"storage_account_name", "container_name", "key"}, "kubernetes": {"secret_suffix"},
		"http": {"address"}, "remote": {"organization"}, "cloud": {"organization"},
	}[backend.Type]
	return slices.DeleteFunc(needed, func(name string) bool {
		value := string(backend.Settings.Attributes[name])
		return value != "" && value != `""` && value != "null"
	})
}
