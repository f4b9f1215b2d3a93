package module_test

import (
	"os/exec"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// The engines themselves say which files count, and what is protected once those are merged.
func TestProtectionIsTheEngines(t *testing.T) {
	data := func(name, value string) string {
		return strings.Replace(guarded(name, value), `"t"`, `"terraform_data"`, 1)
	}
	code := files{
		"main.tf":         data("text", `"true"`) + data("off", "true") + data("last", "true") + data("kept", "true") + data("by_tofu", "false"),
		"a_override.tf":   data("off", "false") + data("last", "false") + "resource \"terraform_data\" \"kept\" {\n lifecycle { create_before_destroy = true }\n}",
		"override.tf":     data("last", "true"),
		"z_override.tofu": data("by_tofu", "true"),
		"shadowed.tf":     data("shadowed", "true"),
		"shadowed.tofu":   data("shadowed", "false"),
		"main.tofu.json":  `{"resource": {"terraform_data": {"json": {"lifecycle": {"prevent_destroy": true}}}}}`,
		".hidden.tf":      data("hidden", "true"),
	}
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		dir := t.TempDir()
		rig.WriteFiles(t, dir, code)
		command := func(args ...string) *exec.Cmd {
			cmd := exec.Command(rig.Tool(t, string(engine)), args...)
			cmd.Dir, cmd.Env = dir, rig.Env(t)
			return cmd
		}
		rig.Must(t, command("apply", "-auto-approve"))
		applied := strings.Fields(rig.Must(t, command("state", "list")))
		refusals := rig.Run(t, command("plan", "-destroy", "-no-color")).Stderr

		resources := code.read(t, engine).Resources
		if len(resources) != len(applied) {
			t.Fatalf("read %v, and the engine applied %v", resources, applied)
		}
		for i, resource := range resources {
			if refused := strings.Contains(refusals, applied[i]+" "); string(resource.Address) != applied[i] || resource.Protected != refused {
				t.Errorf("read %v; the engine has %s, protected: %t", resource, applied[i], refused)
			}
		}
	})
}
