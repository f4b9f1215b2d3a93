package adopt

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// classify says what a directory is. The kind is empty for one that needs no mention.
func (r *repository) classify(dir *directory) (Kind, string) {
	notRoot := r.whyNoRoot(dir)
	switch {
	case dir.managed:
		return Managed, ""
	case dir.isUnit() && (dir.code != nil || !dir.holdsUnits) && r.fixtureFolder(dir) == "":
		return Terragrunt, ""
	case dir.isUnit():
		return "", ""
	case dir.err != nil && r.fixtureFolder(dir) == "":
		return Unreadable, dir.err.Error()
	case dir.code == nil:
		return "", ""
	case dir.code.Backend != nil && notRoot != "":
		return Skipped, notRoot
	case dir.code.Backend != nil:
		return Root, ""
	case notRoot == "" && looksLikeRoot(dir):
		return NoBackend, ""
	}
	return "", ""
}

// placeholder fits what a generator replaces in a backend's settings: $name, {{ name }}, <name>, __NAME__.
var placeholder = regexp.MustCompile(`\$[a-zA-Z{]|\{\{|\\u003c[\w -]+\\u003e|__[A-Z_]+__|(?i:change_?me|replace_?me)`)

func (r *repository) whyNoRoot(dir *directory) string {
	if folder := r.fixtureFolder(dir); folder != "" {
		return fmt.Sprintf("it is in a folder named %q", folder)
	}
	switch {
	case dir.caller != "":
		return "it is called as a module by " + dir.caller
	case dir.terragruntUse:
		return "it is the source of a Terragrunt unit"
	case slices.ContainsFunc(strings.Split(dir.path, "/"), moduleFolder.MatchString):
		return "it is in a folder of modules"
	case dir.code != nil && dir.code.Backend != nil:
		for _, name := range []string{"bucket", "key", "prefix", "workspace_key_prefix", "organization", "storage_account_name"} {
			if placeholder.Match(dir.code.Backend.Settings.Attributes[name]) {
				return "its backend holds a placeholder, as a template does"
			}
		}
	}
	return ""
}

var (
	moduleFolder = regexp.MustCompile(`(?i)^[._]?((terraform|tf)[-_])?modules$`)
	fixtureName  = regexp.MustCompile(`(?i)^[._]*(tests|testdata|(test[-_]?)?fixtures?|examples|samples|templates?|skeletons?|boilerplate|vendor)_*$|\{\{`)
	// These are as often the name of an environment.
	doubtfulName    = regexp.MustCompile(`(?i)^(test|testing|example|sample)$`)
	environmentName = regexp.MustCompile(`(?i)^(prod|prd|production|live|stage|staging|preprod|dev|development|qa|uat)$`)
	environments    = regexp.MustCompile(`(?i)^(envs?|environments?|accounts|stages|live|deployments|stacks)$`)
)

// fixtureFolder is the name of the folder that makes dir a test, an example or a template, if one does.
func (r *repository) fixtureFolder(dir *directory) string {
	for name := dir.path; name != "."; name = path.Dir(name) {
		base, parent := path.Base(name), r.byPath[path.Dir(name)]
		if fixtureName.MatchString(base) {
			return base
		}
		if doubtfulName.MatchString(base) && !environments.MatchString(path.Base(parent.path)) &&
			!slices.ContainsFunc(parent.folders, environmentName.MatchString) {
			return base
		}
	}
	return ""
}

// looksLikeRoot reports whether code without a backend shows signs of being applied where it stands.
func looksLikeRoot(dir *directory) bool {
	return len(dir.code.Providers) > 0 || len(dir.code.Variables) == 0 ||
		dir.has(lockFile) || dir.has("terraform.tfstate") || slices.ContainsFunc(dir.files, isVarFile)
}

func isVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}
