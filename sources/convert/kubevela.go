package convert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftless/internal/stack"
)

// fromKubeVela converts a Configuration of KubeVela's terraform-controller.
func fromKubeVela(d *draft) error {
	spec := d.spec
	switch code, remote := spec.at("hcl").text(), spec.at("remote").text(); {
	case (code == "") == (remote == ""):
		return errors.New("it must have either spec.hcl or spec.remote")
	case code != "":
		d.files["main.tf"] = code
	default:
		d.setRemote(spec.at("remote"), remote, spec.at("path").text(), "")
	}
	d.advise(spec, "the controller never obeyed it, so ?ref= in module could change what is deployed", "gitRef")

	d.setEnvMap(spec.at("variable"), "TF_VAR_")
	region := d.velaProvider()
	d.setEnvMap(spec.at("JobEnv"), "")
	if err := d.velaBackend(spec.at("backend"), region); err != nil {
		return err
	}
	d.tidyBackend(spec.at("backend"))

	deletes, forced := take[*bool](spec.at("deleteResource")), take[bool](spec.at("forceDelete"))
	d.keep = forced || (deletes != nil && !*deletes)
	secret := spec.at("writeConnectionSecretToRef")
	d.setExport(secret, cmp.Or(secret.at("namespace").text(), "default"), secret.at("name").text())

	d.advise(spec, "put its key and known_hosts in a git block of a credential set", "gitCredentialsSecretReference")
	d.advise(spec, "put it in the file that the daemon's engine.cli_config names",
		"terraformRCConfigMapReference", "terraformCredentialsSecretReference", "terraformCredentialsHelperConfigMapReference")
	return nil
}

func (d *draft) setEnvMap(f *field, prefix string) {
	members := f.members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.setEnv(members[name], prefix+name, members[name].raw)
	}
}

// velaCloud is the variables that the controller sets for a cloud.
func velaCloud(cloud string) (region, credentials string) {
	variables := map[string][2]string{
		"alibaba": {"ALICLOUD_REGION", "ALICLOUD_ACCESS_KEY, ALICLOUD_SECRET_KEY"},
		"aws":     {"AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY"},
		"azure":   {"", "ARM_CLIENT_ID, ARM_CLIENT_SECRET, ARM_SUBSCRIPTION_ID, ARM_TENANT_ID"},
		"baidu":   {"BAIDUCLOUD_REGION", "BAIDUCLOUD_ACCESS_KEY, BAIDUCLOUD_SECRET_KEY"},
		"ec":      {"", "EC_API_KEY"},
		"gcp":     {"GOOGLE_REGION", "GOOGLE_CREDENTIALS, GOOGLE_PROJECT"},
		"huawei":  {"HW_REGION_NAME", "HW_ACCESS_KEY, HW_SECRET_KEY"},
		"tencent": {"TENCENTCLOUD_REGION", "TENCENTCLOUD_SECRET_ID, TENCENTCLOUD_SECRET_KEY"},
		"ucloud":  {"UCLOUD_REGION", "UCLOUD_PUBLIC_KEY, UCLOUD_PRIVATE_KEY, UCLOUD_PROJECT_ID"},
		"vsphere": {"", "VSPHERE_USER, VSPHERE_PASSWORD, VSPHERE_SERVER, VSPHERE_ALLOW_UNVERIFIED_SSL"},
	}[cloud]
	return variables[0], cmp.Or(variables[1], "the keys of its Secret")
}

// velaProvider carries what it can of the Provider object, and returns the region.
func (d *draft) velaProvider() string {
	own := d.spec.at("customRegion")
	if own.empty() {
		own = d.spec.at("region")
	}
	region, ref := own.text(), d.spec.at("providerRef")
	variable := ""
	if !take[bool](d.spec.at("inlineCredentials")) {
		name := cmp.Or(ref.at("name").text(), "default")
		credentials := "its variables"
		if provider := d.related("Provider", cmp.Or(ref.at("namespace").text(), "default"), name); provider != nil {
			variable, credentials = velaCloud(provider.at("provider").text())
			region = cmp.Or(region, provider.at("region").text())
		} else if region == "" {
			credentials = "its variables and its region"
		}
		d.note(ref, "not carried: for Provider %q, make a credential set with %s, and name it in credentials", name, credentials)
	}
	if variable != "" && region != "" {
		d.env[variable] = jsonText(region)
	} else if !own.empty() {
		d.note(own, "not carried: set the provider's region variable to %q in env, or convert the Provider object along with this one", region)
	}
	return region
}

func (d *draft) velaBackend(backend *field, region string) error {
	kind, suffix := strings.ToLower(backend.at("backendType").text()), backend.at("secretSuffix").text()
	take[bool](backend.at("inClusterConfig")) // The controller sets it, whatever is written.
	switch inline := backend.at("inline"); {
	case kind != "" && !inline.empty():
		return errors.New("it has both backend.inline and backend.backendType, and so never ran")
	case !inline.empty():
		if _, err := d.liftBackend(inline); err != nil || d.backend == nil {
			return cmp.Or(err, errors.New("spec.backend.inline holds no backend block"))
		}
		d.velaDefaults(region)
		return nil
	case kind == "":
		return d.velaDefaultBackend(backend, cmp.Or(suffix, d.object.name))
	}
	settings := backend.at(kind)
	keys, known := map[string][]string{"kubernetes": {"secret_suffix", "namespace"}, "s3": {"bucket", "key", "region"}}[kind]
	if !known || settings.empty() {
		return fmt.Errorf("it has no settings for the backendType %q, and so never ran", kind)
	}
	d.backend = &stack.Backend{Type: kind}
	for _, key := range keys {
		d.setIfMissing(key, settings.at(key).text())
	}
	d.velaDefaults(region)
	return nil
}

// velaDefaults fills in what the controller does.
func (d *draft) velaDefaults(region string) {
	switch d.backend.Type = strings.ToLower(d.backend.Type); d.backend.Type {
	case "kubernetes":
		d.setIfMissing("namespace", d.options.StateNamespace)
	case "s3":
		d.setIfMissing("region", region)
	}
}

func (d *draft) velaDefaultBackend(backend *field, suffix string) error {
	if d.options.UIDSuffix {
		if suffix = d.object.fields().at("metadata", "uid").text(); suffix == "" {
			return errors.New("it has no metadata.uid; export it from the cluster with kubectl get -o yaml")
		}
	}
	d.notes = append(d.notes, Note{backend.path, fmt.Sprintf(
		"check that Secret %s/tfstate-default-%s exists, with the labels tfstate=true, tfstateSecretSuffix=%[2]s, tfstateWorkspace=default and app.kubernetes.io/managed-by=terraform; if it is elsewhere, see --state-namespace and --uid-suffix",
		d.options.StateNamespace, suffix)})
	d.backend = &stack.Backend{Type: "kubernetes"}
	d.setIfMissing("secret_suffix", suffix)
	d.velaDefaults("")
	return nil
}
