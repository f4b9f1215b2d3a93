package convert

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// draft is a stack while it is put together from an object.
type draft struct {
	object  Object
	others  []Object
	options Options
	spec    *field

	module, version, workspace string
	keep                       bool
	// env holds a string, or a list or map that the engine is to get as JSON.
	env, variables map[string]json.RawMessage
	// secrets names the variables whose values stay out of git.
	secrets []string
	backend *stack.Backend
	hooks   []stack.Hook
	export  *stack.Export
	files   map[string]string
	notes   []Note
}

func newDraft(object Object, others []Object, options Options) *draft {
	return &draft{
		object: object, others: others, options: options, spec: object.fields().at("spec"),
		env: map[string]json.RawMessage{}, variables: map[string]json.RawMessage{}, files: map[string]string{}, notes: []Note{},
	}
}

// note says what to do about a field, which is then accounted for.
func (d *draft) note(f *field, format string, args ...any) {
	f.taken = true
	d.notes = append(d.notes, Note{f.path, fmt.Sprintf(format, args...)})
}

// advise notes each of the spec's fields that is set and has no counterpart in a manifest.
func (d *draft) advise(under *field, advice string, keys ...string) {
	for _, key := range keys {
		if f := under.at(key); !f.empty() {
			d.note(f, "not carried: %s", advice)
		}
	}
}

func (d *draft) noteLeft(f *field) {
	for _, path := range f.left() {
		d.notes = append(d.notes, Note{path, "not carried: a manifest has nothing like it"})
	}
}

// related finds another object of the same controller.
func (d *draft) related(kind, namespace, name string) *field {
	at := slices.IndexFunc(d.others, func(o Object) bool {
		return o.group == d.object.group && o.kind == kind && o.name == name && (o.namespace == namespace || o.namespace == "")
	})
	if at < 0 {
		return nil
	}
	spec := d.others[at].fields().at("spec")
	spec.path = kind + " " + name + ": spec"
	return spec
}

func jsonText(text string) json.RawMessage {
	data, _ := json.Marshal(text) // A string always marshals.
	return data
}

// plainText is a string as it is, and any other value as its JSON.
func plainText(value json.RawMessage) string {
	text := string(value)
	_ = json.Unmarshal(value, &text) // It changes the text of a string only.
	return text
}

// composite reports whether the text is written as a list or a map.
func composite(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
}

// setEnv carries an environment variable, TF_VAR_* included. Those stay in the environment, where
// the engine reads each by its declared type, and lets the module's own tfvars files win, as before.
func (d *draft) setEnv(f *field, name string, value json.RawMessage) {
	f.taken = true
	text := plainText(value)
	if name == "TF_WORKSPACE" {
		d.workspace = text
		return
	}
	if err := manifest.CheckManifestEnv(name, text); err != nil {
		d.note(f, "not carried: %s", err)
		return
	}
	if d.withheld(f, name, value) {
		return
	}
	if !composite(string(value)) {
		value = jsonText(text)
	}
	d.env[name] = value
}

// setEnvList carries Kubernetes' list of names and values.
func (d *draft) setEnvList(list *field) {
	for _, item := range list.items() {
		name := item.at("name").text()
		if value := item.at("value"); !value.empty() {
			d.setEnv(item, name, value.raw)
		} else if len(item.left()) == 0 {
			d.setEnv(item, name, jsonText(""))
		} else {
			d.note(item, "not carried, for its value is in the cluster: set %s in env, or in a credential set", name)
		}
	}
}

func (d *draft) setVariable(f *field, name string, value json.RawMessage) {
	f.taken = true
	if !hclsyntax.ValidIdentifier(name) {
		d.note(f, "not carried: no variable can have this name")
	} else if !d.withheld(f, "TF_VAR_"+name, value) {
		d.variables[name] = value
	}
}

// setRemote carries a module in git. The address may have its own //subdir and ?ref=.
func (d *draft) setRemote(f *field, address, subdir, defaultRef string) {
	address, rawQuery, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(address), "git::"), "?")
	if !strings.Contains(address, ":") {
		address = "https://" + address
	}
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil && parsed.Scheme != "ssh" {
		parsed.User = nil
		address = parsed.String()
		d.note(f, "the URL's credentials were not carried: put them in a git block of a credential set")
	}
	if subdir = strings.Trim(strings.TrimPrefix(subdir, "./"), "/"); subdir != "" && subdir != "." {
		_, rest, _ := strings.Cut(address, ":")
		separator := "//"
		if strings.Contains(strings.TrimPrefix(rest, "//"), "//") {
			separator = "/"
		}
		address = strings.TrimSuffix(address, "/") + separator + subdir
	}
	ref := defaultRef
	for parameter := range strings.SplitSeq(rawQuery, "&") {
		switch name, value, _ := strings.Cut(parameter, "="); name {
		case "ref":
			ref = value
		case "", "depth":
		default:
			d.note(f, "the URL's parameter %s was not carried", name)
		}
	}
	if d.module = "git::" + address; ref != "" {
		d.module += "?ref=" + ref
	}
}

func (d *draft) setExport(f *field, namespace, name string) {
	if name == "" {
		return
	}
	d.export = &stack.Export{Namespace: namespace, Name: name}
	d.note(f, "add %q to the daemon's output_namespaces, and delete the old controller's Secret when you switch over: driftless replaces no Secret that it does not own", namespace)
}
