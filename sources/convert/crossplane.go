package convert

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// fromCrossplane converts a Workspace of Crossplane's provider-terraform.
func fromCrossplane(d *draft) error {
	spec, inner := d.spec, d.spec.at("forProvider")
	d.crossplaneModule(inner)
	d.setEnvList(inner.at("env"))
	d.crossplaneVariables(inner)
	d.workspace = cmp.Or(d.object.fields().at("metadata", "annotations", "crossplane.io/external-name").text(), d.object.name)

	policies := take[[]string](spec.at("managementPolicies"))
	limited := len(policies) > 0 && !slices.Contains(policies, "*")
	d.keep = spec.at("deletionPolicy").text() == "Orphan" || (limited && !slices.Contains(policies, "Delete"))
	if limited && !slices.Contains(policies, "Update") {
		d.note(spec.at("managementPolicies"), `it was never updated: to keep it so, set apply = "never"`)
	}
	secret := spec.at("writeConnectionSecretToRef")
	d.setExport(secret, cmp.Or(secret.at("namespace").text(), d.object.namespace, "default"), secret.at("name").text())
	d.advise(inner, "commit what is not secret and name it in var_files; put the rest in a credential set", "varFiles")
	d.advise(inner, "driftless passes no arguments to the engine; see parallelism, var_files and backend_files", "initArgs", "planArgs", "applyArgs", "destroyArgs")
	return d.crossplaneConfig(spec.at("providerConfigRef"))
}

// gitAddress fits the addresses that go-getter takes for git. A plain https:// one is an archive.
var gitAddress = regexp.MustCompile(`^(git::|git@|github\.com/|gitlab\.com/|bitbucket\.org/)`)

func (d *draft) crossplaneModule(inner *field) {
	module := inner.at("module")
	switch source := inner.at("source").text(); {
	case source == "Inline":
		name := "main.tf"
		if inner.at("inlineFormat").text() == "JSON" {
			name += ".json"
		}
		d.files[name] = module.text()
	case source == "Remote" && gitAddress.MatchString(module.text()):
		entrypoint := strings.ReplaceAll(inner.at("entrypoint").text(), "../", "") // As the provider does.
		d.setRemote(module, module.text(), path.Clean(entrypoint), "")
	default:
		d.note(module, `not carried, for it is not in git: copy the code beside the manifest, or set module = "git::URL//subdir?ref=REF"`)
	}
}

func (d *draft) crossplaneVariables(inner *field) {
	for _, item := range inner.at("vars").items() {
		name, value := item.at("key").text(), item.at("value")
		if value.raw == nil {
			continue
		}
		// These were -var arguments, which the engine reads by their declared type, as it does TF_VAR_*.
		if composite(value.text()) {
			d.setEnv(item, "TF_VAR_"+name, value.raw)
		} else {
			d.setVariable(item, name, value.raw)
		}
	}
	members := inner.at("varmap").members() // It came last among the arguments, and so wins.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.setVariable(members[name], name, members[name].raw)
	}
}

func (d *draft) crossplaneConfig(ref *field) error {
	kind := "ProviderConfig"
	if d.object.group == "tf.m.upbound.io" {
		kind = "ClusterProviderConfig"
	}
	kind, name := cmp.Or(ref.at("kind").text(), kind), cmp.Or(ref.at("name").text(), "default")
	config := d.related(kind, d.object.namespace, name)
	if config == nil {
		d.note(ref, "the backend is NOT carried, for %s %q was not given: convert it along with this object", kind, name)
		return nil
	}
	code := config.at("configuration")
	rest, err := d.liftBackend(code)
	if err != nil {
		return err
	}
	d.keepCode(code, "provider-config.tf", rest)
	if err := d.addBackendFile(config.at("backendFile")); err != nil {
		return err
	}
	if d.backend == nil {
		d.note(code, "it has no backend: unless the module has one, the state is in the provider's pod, to be brought with `driftless restore --file`")
	}
	d.tidyBackend(code)
	d.advise(config, "these files will not be in the module's directory: give them through a credential set, and drop their paths from the provider blocks", "credentials")
	take[bool](config.at("pluginCache")) // Providers are always stored once.
	d.noteLeft(config)
	return nil
}
