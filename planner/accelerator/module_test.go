package accelerator_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// module is a directory that a real engine has initialised.
type module struct {
	accelerator.Run
	t      *testing.T
	binary string
	plans  string
}

func newModule(t *testing.T, engine stack.Engine, files, env map[string]string) *module {
	t.Helper()
	return unprepared(t, rig.Tool(t, string(engine)), files, env).init()
}

func unprepared(t *testing.T, binary string, files, env map[string]string) *module {
	t.Helper()
	m := &module{t: t, binary: binary, plans: t.TempDir()}
	m.ModuleDir, m.DataDir = filepath.Join(t.TempDir(), "my modulé"), t.TempDir()
	m.Env = map[string]string{"TF_DATA_DIR": m.DataDir, "TF_CLI_ARGS_plan": "-no-color"}
	for _, entry := range rig.Env(t) {
		name, value, _ := strings.Cut(entry, "=")
		m.Env[name] = value
	}
	maps.Copy(m.Env, env)
	m.write(files)
	return m
}

func (m *module) write(files map[string]string) {
	rig.WriteFiles(m.t, m.ModuleDir, files)
	for path := range files {
		m.ModuleDirs = append(m.ModuleDirs, filepath.Dir(path))
	}
}

func (m *module) init(args ...string) *module {
	m.t.Helper()
	m.stock(append([]string{"init"}, args...)...)
	return m
}

// command runs the engine through the front, or as it is if that is nil.
func (m *module) command(front *accelerator.Front, args ...string) *exec.Cmd {
	cmd := exec.Command(m.binary, args...)
	cmd.Dir = m.ModuleDir
	for name, value := range m.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if front != nil {
		cmd.Env = append(cmd.Env, "TF_REATTACH_PROVIDERS="+front.Reattach())
	}
	return cmd
}

func (m *module) stock(args ...string) string {
	m.t.Helper()
	return rig.Must(m.t, m.command(nil, args...))
}

func (m *module) start(a *accelerator.Accelerator) *accelerator.Front {
	m.t.Helper()
	front, err := a.Start(m.t.Context(), m.Run)
	rig.Check(m.t, err)
	m.t.Cleanup(front.Close)
	return front
}

// plan is a plan's JSON, less what differs from run to run on the stock engine too.
type plan map[string]any

func (m *module) planFile() string { return filepath.Join(m.plans, "plan") }

func (m *module) plan(front *accelerator.Front) plan {
	m.t.Helper()
	if output := rig.Must(m.t, m.command(front, "plan", "-out", m.planFile())); strings.Contains(output, "Missing resource schema") {
		m.t.Fatal(output)
	}
	shown := rig.Decode[plan](m.t, rig.Must(m.t, m.command(front, "show", "-json", m.planFile())))
	delete(shown, "timestamp")
	if list, ok := shown["relevant_attributes"].([]any); ok {
		slices.SortFunc(list, func(a, b any) int { return cmp.Compare(rig.Encode(m.t, a), rig.Encode(m.t, b)) })
	}
	return shown
}

func (m *module) accelerated(a *accelerator.Accelerator) plan {
	m.t.Helper()
	front := m.start(a)
	shown := m.plan(front)
	front.Close()
	rig.Check(m.t, front.Err())
	return shown
}

// samePlan plans on the stock engine, then through the accelerator, whose plan file it leaves.
func (m *module) samePlan(a *accelerator.Accelerator) plan {
	m.t.Helper()
	stock := m.plan(nil)
	if diff := gocmp.Diff(stock, m.accelerated(a)); diff != "" {
		m.t.Fatalf("the accelerated plan (+) differs from the stock one (-):\n%s", diff)
	}
	return stock
}

// expect shows that a case is the one that it claims to be.
func (p plan) expect(t *testing.T, fragments ...string) {
	t.Helper()
	text, err := json.Marshal(p)
	rig.Check(t, err)
	for _, fragment := range fragments {
		if !strings.Contains(string(text), fragment) {
			t.Errorf("the plan lacks %s:\n%s", fragment, text)
		}
	}
}

func mainTF(code string) map[string]string { return map[string]string{"main.tf": code} }
