package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// baseline is a root module that the stock engine has initialised and applied. Everything that is
// compared with it starts from its state, and so reads the same resources.
type baseline struct {
	engine stack.Engine
	aws    *rig.AWS
	dir    string
	env    []string
}

func newBaseline(b *testing.B, engine stack.Engine, fixture string) baseline {
	base := baseline{engine: engine, aws: rig.Moto(b), dir: b.TempDir(), env: rig.Env(b)}
	for name, value := range base.aws.Env() {
		base.env = append(base.env, name+"="+value)
	}
	rig.Check(b, os.CopyFS(base.dir, os.DirFS(filepath.Join("testdata", fixture))))
	rig.WriteFiles(b, base.dir, map[string]string{"name.auto.tfvars": `name = "bench"`})
	rig.Must(b, base.command(b, base.dir, "init"))
	rig.Must(b, base.command(b, base.dir, "apply", "-auto-approve"))
	return base
}

func (base baseline) command(b *testing.B, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(rig.Tool(b, string(base.engine)), args...)
	cmd.Dir, cmd.Env = dir, base.env
	return cmd
}

// barePlan fails if there is a change, so that it measures a drift check.
func (base baseline) barePlan(b *testing.B) *exec.Cmd {
	return base.command(b, base.dir, "plan", "-detailed-exitcode")
}

// copyTo puts the module, its lock file and its state in dir.
func (base baseline) copyTo(b *testing.B, dir string) {
	rig.Check(b, os.CopyFS(dir, os.DirFS(base.dir)))
	rig.Check(b, os.RemoveAll(filepath.Join(dir, ".terraform")))
}

// peers times what tofu-controller, Burrito and terraform-applier do, in a fresh directory: the
// steps of a check, and then the apply if there is a change.
func (base baseline) peers(b *testing.B, change map[string]string) (total cost) {
	dir := b.TempDir()
	base.copyTo(b, dir)
	rig.WriteFiles(b, dir, change)
	steps := [][]string{{"init"}, {"plan", "-out", "plan"}, {"show", "-json", "plan"}}
	if change != nil {
		steps = append(steps, []string{"apply", "plan"})
	}
	for _, step := range steps {
		total = total.plus(timed(b, base.command(b, dir, step...)))
	}
	return total
}

// terragrunt times a plan of as many units. They share the baseline's .terraform, which a plan
// only reads, so none of them needs an init.
func (base baseline) terragrunt(b *testing.B, units, parallelism int) cost {
	root := b.TempDir()
	for _, name := range stackNames(units) {
		base.copyTo(b, filepath.Join(root, name))
		rig.WriteFiles(b, root, map[string]string{name + "/terragrunt.hcl": ""})
	}
	cmd := exec.Command(rig.Tool(b, "terragrunt"), "run", "--all", "--non-interactive", "--no-auto-init",
		"--parallelism", strconv.Itoa(parallelism), "--", "plan", "-detailed-exitcode")
	cmd.Dir, cmd.Env = root, append(slices.Clone(base.env),
		"TF_DATA_DIR="+filepath.Join(base.dir, ".terraform"), "TG_TF_PATH="+rig.Tool(b, string(base.engine)))
	return timed(b, cmd)
}

func stackNames(count int) (names []string) {
	for i := range count {
		names = append(names, "s"+strconv.Itoa(i))
	}
	return names
}

// watched is a daemon with copies of a baseline as its stacks, all in sync.
type watched struct {
	*rig.Daemon
	repo *rig.Repo
}

func (base baseline) watch(b *testing.B, stacks int) watched {
	repo := rig.NewRepo(b)
	for _, name := range stackNames(stacks) {
		base.copyTo(b, filepath.Join(repo.Dir, name))
		repo.Write(map[string]string{name + "/driftless.hcl": "credentials = [\"aws\"]\ndrift { every = \"0\" }\n"})
	}
	repo.Commit("Add the stacks")
	d := rig.Infra{
		Repo: repo, Engine: base.engine,
		Source: "poll = \"1h\"\ncredentials = [\"aws\"]\n",
		Config: base.aws.Credentials("aws") + "workers = " + strconv.Itoa(runtime.NumCPU()),
	}.Start(b)
	d.Converge()
	return watched{d, repo}
}

// check times a drift check of every stack, and makes sure that it was one.
func (w watched) check(b *testing.B) cost {
	const runs = "driftless_runs_total"
	before := w.Metric(runs, `result="no_changes"`)
	took := served(b, w.Daemon, "sync")
	if got, want := int(w.Metric(runs, `result="no_changes"`)-before), len(w.Status().Stacks); got != want {
		b.Fatalf("%d runs found no change, want %d", got, want)
	}
	if w.Metric("driftless_accelerator_fallbacks_total") > 0 {
		b.Fatalf("a plan fell back to the stock engine:\n%s", w.Must("logs", "infra/s0"))
	}
	return took
}
