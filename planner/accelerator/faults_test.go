package accelerator_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

const oneID = `resource "random_id" "a" { byte_length = 2 }`

func (m *module) expectStartError(a *accelerator.Accelerator, cause string) {
	m.t.Helper()
	front, err := a.Start(m.t.Context(), m.Run)
	if err == nil {
		front.Close()
		m.t.Fatalf("it started; want a fault of the kind %q", cause)
	}
	if got := accelerator.Cause(err); got != cause {
		m.t.Fatalf("cause %q, want %q: %v", got, cause, err)
	}
}

func (m *module) expectFailure(front *accelerator.Front, text string, args ...string) {
	m.t.Helper()
	if result := rig.Run(m.t, m.command(front, args...)); result.Code == 0 || !strings.Contains(result.Stderr, text) {
		m.t.Fatalf("exit code %d, want a failure with %q:\n%s", result.Code, text, result.Stderr)
	}
}

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(parts...))
	rig.Check(t, err)
	return paths
}

func TestATamperedProviderIsRefusedAsOnTheStockEngine(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		plugins, cache := t.TempDir(), t.TempDir()
		for _, dir := range glob(t, rig.Mirror(t), "*/hashicorp/random") {
			rig.Check(t, os.CopyFS(plugins+strings.TrimPrefix(dir, rig.Mirror(t)), os.DirFS(dir)))
		}
		m := unprepared(t, rig.Tool(t, string(engine)), mainTF(oneID), nil).init("-plugin-dir", plugins)
		m.accelerated(accelerator.New(cache))

		// The size and the modification time stay, as they would after rsync or a bad disk.
		program := glob(t, m.DataDir, "providers/*/*/*/*/*/terraform-provider-*")[0]
		before, err := os.Stat(program)
		rig.Check(t, err)
		file, err := os.OpenFile(program, os.O_WRONLY, 0)
		rig.Check(t, err)
		_, err = file.WriteAt([]byte("edit"), before.Size()-4)
		rig.Check(t, errors.Join(err, file.Close(), os.Chtimes(program, before.ModTime(), before.ModTime())))

		m.expectStartError(accelerator.New(cache), "checksum")
		m.expectFailure(nil, "checksums", "plan")
	})
}

func TestADamagedCacheIsAFaultOnce(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	a, m := accelerator.New(cache), newModule(t, stack.Tofu, mainTF(oneID), nil)
	m.accelerated(a)
	for _, damage := range []struct{ files, old, new string }{
		{"*.pb", "byte_length", "byte_lengty"},
		{"*.json", `"Protocol":5`, `"Protocol":6`},
		{"*.json", "}", ""},
	} {
		path := glob(t, cache, "*/schemas", damage.files)[0]
		rig.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(rig.ReadFile(t, path), damage.old, damage.new)), 0o600))
		m.expectStartError(a, "cache")
		m.accelerated(a)
	}
	m.samePlan(a)
}

func TestRunsShareACachedSchema(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	for _, region := range []string{"north", "north", "south"} {
		m := newModule(t, stack.Tofu, mainTF(oneID), map[string]string{"REGION": region})
		m.accelerated(accelerator.New(cache))
	}
	if keys, contents := glob(t, cache, "*/schemas/*.json"), glob(t, cache, "*/schemas/*.pb"); len(keys) != 2 || len(contents) != 1 {
		t.Errorf("%d keys and %d contents, want one key for each region and one content", len(keys), len(contents))
	}
}

// The caller falls back on either of these signs.
func TestATypeThatIsUnknownShowsInTheEnginesOutput(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		m := newModule(t, engine, mainTF(oneID), nil)
		m.stock("apply", "-auto-approve")
		m.write(mainTF(`resource "random_pet" "a" {}`))
		result := rig.Run(t, m.command(m.start(accelerator.New(t.TempDir())), "plan"))
		if result.Code == 0 && !strings.Contains(result.Stdout, "Missing resource schema") {
			t.Errorf("the plan passed without a word:\n%s", result.Stdout)
		}
	})
}

func TestACrashIsReported(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		m := newModule(t, engine, mainTF(`data "external" "crash" { program = ["sh", "-c", "kill -KILL $PPID"] }`), nil)
		front := m.start(accelerator.New(t.TempDir()))
		m.expectFailure(front, "Error", "plan")
		if err := front.Err(); err == nil || accelerator.Cause(err) != "crash" {
			t.Errorf("got %v, want a crash", err)
		}
	})
}

func TestAProviderThatCannotStartIsReportedWithItsLastWords(t *testing.T) {
	t.Parallel()
	plugins := t.TempDir()
	rig.WriteFiles(t, plugins, map[string]string{
		"registry.opentofu.org/hashicorp/random/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH + "/terraform-provider-random": "#!/bin/sh\n" +
			"echo '[DEBUG] a password' >&2; echo 'panic: no luck' >&2; exit 2\n",
	})
	m := unprepared(t, rig.Tool(t, "tofu"), mainTF(oneID), nil).init("-plugin-dir", plugins)
	var log strings.Builder
	m.Log = &log
	m.expectStartError(accelerator.New(t.TempDir()), "crash")
	if !strings.Contains(log.String(), "panic: no luck") || strings.Contains(log.String(), "password") {
		t.Errorf("want the panic and no debug log, got %q", log.String())
	}
}

func TestItStandsAside(t *testing.T) {
	t.Parallel()
	const overrides = "provider_installation {\n  dev_overrides {\n    \"hashicorp/random\" = \"/opt\"\n  }\n}\n"
	for name, arrange := range map[string]func(m *module){
		"no provider":    func(m *module) { rig.Check(t, os.Remove(filepath.Join(m.ModuleDir, ".terraform.lock.hcl"))) },
		"reattached":     func(m *module) { m.Env["TF_REATTACH_PROVIDERS"] = "{}" },
		"named config":   func(m *module) { m.Env["TF_CLI_CONFIG_FILE"] = "dev.tfrc" },
		"config in HOME": func(m *module) { m.Env["TF_CLI_CONFIG_FILE"], m.Env["HOME"] = "", m.ModuleDir },
	} {
		m := unprepared(t, "", map[string]string{
			"dev.tfrc": overrides, ".terraform.d/dev.tfrc": overrides,
			".terraform.lock.hcl": `provider "registry.opentofu.org/hashicorp/random" { version = "1.0.0" }`,
		}, nil)
		arrange(m)
		if _, err := accelerator.New(t.TempDir()).Start(t.Context(), m.Run); !errors.Is(err, accelerator.ErrStandAside) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
