package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"k8s.io/apimachinery/pkg/util/validation"

	"driftless/internal/hclfile"
	"driftless/internal/schedule"
	"driftless/internal/stack"
)

func (d *draft) readBlocks(b *hclfile.Body) {
	b.Block("drift", d.readDrift)
	b.NamedBlocks("dependency", d.readDependency)
	b.LabelledBlock("backend", d.readBackend)
	b.Block("outputs", d.readExport)

	var hooks []stack.Hook
	b.LabelledBlocks("hook", func(block *hclfile.Body) { hooks = append(hooks, readHook(block)) })
	d.Hooks = append(slices.DeleteFunc(d.Hooks, func(earlier stack.Hook) bool {
		return slices.ContainsFunc(hooks, func(own stack.Hook) bool { return own.Point == earlier.Point })
	}), hooks...)

	var windows []stack.Window
	b.Blocks("apply_window", func(block *hclfile.Body) { windows = append(windows, readWindow(block)) })
	if windows != nil {
		d.Windows = windows
	}
}

// ReadSchedule reads a body's "schedule" key, a cron expression.
func ReadSchedule(b *hclfile.Body, into *string) bool {
	set := b.Text("schedule", into)
	if set {
		_, err := schedule.Parse(*into)
		b.Check("schedule", err)
	}
	return set
}

func (d *draft) readDrift(b *hclfile.Body) {
	every := b.Duration("every", &d.Drift.Every)
	switch scheduled := ReadSchedule(b, &d.Drift.Schedule); {
	case every && scheduled:
		b.Fail("schedule", "drift takes every or schedule, not both")
	case every:
		d.Drift.Schedule = ""
	case scheduled:
		d.Drift.Every = 0
	}
	b.Bool("correct", &d.Drift.Correct)
	names(b, "ignore", &d.Drift.Ignore)
}

func (d *draft) readDependency(b *hclfile.Body) {
	if !hclsyntax.ValidIdentifier(b.Label) {
		b.Fail("", `a dependency's name starts with a letter, and may hold only letters, digits, "_" and "-"`)
	}
	i := slices.IndexFunc(d.Dependencies, func(dep stack.Dependency) bool { return dep.Name == b.Label })
	if i < 0 {
		b.Require("path")
		i, d.Dependencies = len(d.Dependencies), append(d.Dependencies, stack.Dependency{Name: b.Label})
	}
	if b.Text("path", &d.Dependencies[i].Dir) {
		d.Places["dependency "+b.Label] = b.At("path")
	}
	b.Text("stack", &d.Dependencies[i].Label)
}

// CheckBackendType reports a backend block whose label cannot be a type of backend.
func CheckBackendType(b *hclfile.Body) {
	if !hclsyntax.ValidIdentifier(b.Label) {
		b.Fail("", `a backend's label is its type, such as "s3"`)
	}
}

func (d *draft) readBackend(b *hclfile.Body) {
	CheckBackendType(b)
	settings := b.Settings()
	if d.Backend != nil && d.Backend.Type == b.Label {
		settings = Overlay(d.Backend.Settings, settings)
	}
	d.Backend = &stack.Backend{Type: b.Label, Settings: settings}
}

// Overlay merges two backends' attributes by name. A nested block is replaced whole, for its keys often exclude
// one another, as a workspace's name and prefix do.
func Overlay(under, over stack.Settings) stack.Settings {
	return stack.Settings{Attributes: merged(under.Attributes, over.Attributes), Blocks: merged(under.Blocks, over.Blocks)}
}

func merged[T any](under, over map[string]T) map[string]T {
	if len(over) == 0 {
		return under
	}
	all := make(map[string]T, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

func readHook(b *hclfile.Body) stack.Hook {
	hook := stack.Hook{Point: stack.HookPoint(b.Label)}
	if err := hclfile.Among(hook.Point, stack.BeforeInit, stack.BeforePlan, stack.AfterPlan, stack.BeforeApply, stack.AfterApply); err != nil {
		b.Fail("", "a hook's label %s", err)
	}
	// A source's defaults have these functions, and what they read is how secrets enter a configuration.
	if b.Calls("command", "file", "env") {
		b.Fail("command", "a hook's command cannot use file() or env(), for every process can read its arguments; "+
			"put the value in the env of a credential set, which the hook gets")
	}
	b.Command("command", &hook.Command)
	return hook
}

func readWindow(b *hclfile.Body) (window stack.Window) {
	ReadSchedule(b, &window.Schedule)
	b.PositiveDuration("duration", &window.Duration)
	b.Require("schedule", "duration")
	return window
}

func (d *draft) readExport(b *hclfile.Body) {
	var target string
	set := b.Text("kubernetes_secret", &target)
	namespace, name, _ := strings.Cut(target, "/")
	if set && len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		b.Fail("kubernetes_secret", `kubernetes_secret must be "NAMESPACE/NAME", in lower-case letters, digits and "-"`)
	}
	b.Require("kubernetes_secret")
	d.Export = &stack.Export{Namespace: namespace, Name: name}
	included := names(b, "include", &d.Export.Include)
	if included && len(d.Export.Include) == 0 {
		// Stored, an empty list is no list, which would export every output.
		b.Fail("include", "include is empty; name an output, or remove the outputs block")
	}
	if omitted := names(b, "omit", &d.Export.Omit); included && omitted {
		b.Fail("omit", "outputs takes include or omit, not both")
	}
}
