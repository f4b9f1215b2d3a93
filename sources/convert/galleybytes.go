package convert

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"driftless/internal/stack"
)

// fromGalleyBytes converts a Terraform object of GalleyBytes' terraform-operator.
func fromGalleyBytes(d *draft) error {
	spec := d.spec
	if err := d.galleyModule(spec.at("terraformModule")); err != nil {
		return err
	}
	d.galleyVersion(spec.at("terraformVersion"))
	backend := spec.at("backend")
	if backend.empty() && !spec.at("customBackend").empty() {
		backend = spec.at("customBackend")
	}
	rest, err := d.liftBackend(backend)
	if err != nil {
		return err
	}
	d.keepCode(backend, "backend_override.tf", rest)
	if backend.empty() {
		d.note(backend, "there is none: unless the module has a backend, the state is on the operator's volume, to be brought with `driftless restore --file`")
	}
	d.tidyBackend(backend)

	for _, option := range spec.at("taskOptions").items() {
		d.galleyTask(option)
	}
	d.galleyOutputs()
	d.keep = take[bool](spec.at("ignoreDelete"))
	take[bool](spec.at("requireApproval")) // Every converted stack starts so.
	d.advise(spec, "make a credential set with the same variables or identity, and name it in credentials", "credentials", "serviceAccount")
	d.advise(spec, "give each host a git block in a credential set", "scmAuthMethods")
	d.advise(spec, "install what the image adds on the daemon's machine, or in its image", "images")
	d.advise(spec.at("setup"), "commit these files, and name those with variables in var_files", "resourceDownloads")
	return nil
}

func (d *draft) galleyModule(module *field) error {
	inline, source := module.at("inline"), module.at("source")
	switch {
	case !inline.empty():
		d.files["main.tf"] = inline.text()
	case !module.at("configMapSelector").empty() || !module.at("configMapSeclector").empty():
		d.advise(module, "save the ConfigMap's code beside the manifest", "configMapSelector", "configMapSeclector")
	case !source.empty():
		d.setRemote(source, source.text(), "", "master") // The operator's default, whatever the remote's HEAD is.
	default:
		return errors.New("spec.terraformModule has no inline, source or configMapSelector")
	}
	return nil
}

func (d *draft) galleyVersion(f *field) {
	oldest := stack.Terraform.Oldest()
	pinned, err := version.NewVersion(f.text())
	switch {
	case f.empty():
	case err != nil || pinned.LessThan(version.Must(version.NewVersion(oldest))):
		d.note(f, "not carried, for it is no version from %s on: a newer Terraform will run, and may upgrade the state on its first apply", oldest)
	case strings.Count(pinned.Original(), ".") == 1: // An image's tag such as 1.10 follows its patches.
		d.version = "~> " + pinned.String()
	default:
		d.version = pinned.String()
	}
}

func (d *draft) galleyTask(option *field) {
	tasks := take[[]string](option.at("for"))
	if slices.Contains(tasks, "*") || slices.Contains(tasks, "plan") {
		d.setEnvList(option.at("env"))
	} else {
		d.advise(option, "it is not for the plan, and a manifest has one env for the engine and all hooks", "env")
	}
	d.advise(option, "put these variables in env, or in a credential set", "envFrom")

	script := option.at("script")
	points := map[string]stack.HookPoint{
		"preinit": stack.BeforeInit, "postinit": stack.BeforePlan, "preplan": stack.BeforePlan,
		"postplan": stack.AfterPlan, "preapply": stack.BeforeApply, "postapply": stack.AfterApply,
	}
	d.advise(script, "commit the script, and call it from a hook", "source", "configMapSelector")
	for _, task := range tasks {
		code, point := script.at("inline").text(), points[task]
		switch {
		case code == "":
		case point == "":
			d.note(script.at("inline"), "not carried for the task %q, which has no hook", task)
		default:
			d.addHook(point, task, code)
			d.note(script.at("inline"), "now a %s hook: it runs in the manifest's directory, without the operator's TFO_* variables, and a plan's hooks run at every drift check", point)
		}
	}
}

// addHook adds a task's script. As in the operator, a later one for the same task replaces it.
func (d *draft) addHook(point stack.HookPoint, task, code string) {
	name := "hooks/" + task + ".sh"
	if !strings.HasPrefix(code, "#!") {
		code = "#!/usr/bin/env bash\n" + code
	}
	if d.files[name] == "" {
		d.hooks = append(d.hooks, stack.Hook{Point: point, Command: []string{"./" + name}})
		// Of the two tasks that share a point, postinit sorts before preplan, as it ran.
		slices.SortFunc(d.hooks, func(a, b stack.Hook) int { return slices.Compare(a.Command, b.Command) })
	}
	d.files[name] = code
}

func (d *draft) galleyOutputs() {
	secret := d.spec.at("outputsSecret")
	if d.setExport(secret, cmp.Or(d.object.namespace, "default"), secret.text()); d.export == nil {
		return
	}
	include, omit := take[[]string](d.spec.at("outputsToInclude")), take[[]string](d.spec.at("outputsToOmit"))
	if len(include) == 0 {
		d.export.Omit = omit
		return
	}
	d.export.Include = slices.DeleteFunc(include, func(name string) bool { return slices.Contains(omit, name) })
	if len(d.export.Include) == 0 {
		d.export = nil
		d.note(secret, "not carried: every included output is also omitted")
	}
}
