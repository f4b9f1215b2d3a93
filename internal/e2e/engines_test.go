package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func expectEngine(t *testing.T, d *rig.Daemon, id stack.ID, prefix string) {
	t.Helper()
	if s := d.Expect(id, stack.InSync, ""); !strings.HasPrefix(string(s.Engine)+" "+s.EngineVersion, prefix) {
		t.Fatalf("%s ran on %s %s, want %s", id, s.Engine, s.EngineVersion, prefix)
	}
}

func TestEachStackGetsItsEngineAndKeepsIt(t *testing.T) {
	t.Parallel()
	code, repo := outputOf("a", "1"), rig.NewRepo(t)
	repo.Push(files{
		"free/driftless.hcl": "", "free/main.tf": code,
		"manifest/driftless.hcl": `version = "~> 1.9.0"`, "manifest/main.tf": code,
		"required/driftless.hcl": "", "required/main.tf": code + `terraform { required_version = "< 1.10" }`,
		"file/.terraform-version": "1.10.2\r\n", "file/app/driftless.hcl": `engine = "terraform"`, "file/app/main.tf": code,
	})
	infra := func(engine stack.Engine, first, second string) rig.Infra {
		return rig.Infra{Repo: repo, Engine: engine, Source: `defaults { apply = "never" }`, EngineSettings: fmt.Sprintf("dirs = [%q, %q]", first, second)}
	}
	ranOn := func(d *rig.Daemon, want map[stack.ID]string) {
		t.Helper()
		for id, prefix := range want {
			d.Sync(id)
			if s := d.Expect(id, stack.Drifted, stack.ReasonReportOnly); !strings.HasPrefix(string(s.Engine)+" "+s.EngineVersion, prefix) {
				t.Fatalf("%s ran on %s %s, want %s", id, s.Engine, s.EngineVersion, prefix)
			}
		}
	}
	newest, oldest := rig.EngineDir(t), rig.OldestEngineDir(t)
	d := infra(stack.Tofu, newest, oldest).Daemon(t)
	ranOn(d, map[stack.ID]string{"infra/free": "tofu 1.11.", "infra/manifest": "tofu 1.9.", "infra/required": "tofu 1.9.", "infra/file/app": "terraform 1.10."})

	d.Reconfigure(infra(stack.Terraform, oldest, newest).HCL(t))
	ranOn(d, map[stack.ID]string{"infra/free": "tofu 1.11."})
	repo.Push(files{"free/.opentofu-version": "1.9.1", "manifest/driftless.hcl": `version = "1.8.0"`})
	ranOn(d, map[stack.ID]string{"infra/free": "tofu 1.9."})
	syncTo(t, d, "infra/manifest", stack.Failed, stack.ReasonInit, "1.8.0")
}

func TestTheLoopOnTheOldestEngines(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w, repo, path := newWorld(t), rig.NewRepo(t), filepath.Join(t.TempDir(), "file")
		repo.Push(files{"app/driftless.hcl": "", "app/main.tf": localFile(path, "calm"), "app/db.tf": w.thing("db", protect)})
		d := rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply, EngineSettings: fmt.Sprintf("dirs = [%q]", rig.OldestEngineDir(t))}.Daemon(t)
		d.Converge()
		expectEngine(t, d, app, map[stack.Engine]string{stack.Tofu: "tofu 1.9.", stack.Terraform: "terraform 1.10."}[engine])
		rig.Check(t, os.Remove(path))
		d.Converge()
		if got := rig.ReadFile(t, path); got != "calm" || d.Runs(app)[0].Drift != 1 {
			t.Fatalf("the file holds %q after %+v", got, d.Runs(app)[0])
		}
		repo.Push(files{"app/db.tf": w.thing("db", protect, "triggers_replace = 1")})
		syncTo(t, d, app, stack.Blocked, stack.ReasonProtected, "terraform_data.db")
		repo.Push(files{"app/db.tf": ""})
		syncTo(t, d, app, stack.Blocked, stack.ReasonProtected, "terraform_data.db")
		w.expect("create db")
	})
}

// offerProvider adds the pinned provider of a name to a mirror, as the given version.
func offerProvider(t *testing.T, mirror, name, version string) {
	t.Helper()
	platform, provider := runtime.GOOS+"_"+runtime.GOARCH, filepath.Join("registry.opentofu.org", "hashicorp", name)
	pinned, err := filepath.Glob(filepath.Join(rig.Mirror(t), provider, "*", platform, "terraform-provider-*"))
	rig.Check(t, err)
	dir := filepath.Join(mirror, provider, version, platform)
	rig.Check(t, os.MkdirAll(dir, 0o755))
	rig.Check(t, os.Symlink(pinned[0], filepath.Join(dir, "terraform-provider-"+name+"_v"+version)))
}

func TestProvidersChangeOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	mirror, repo, lock := t.TempDir(), rig.NewRepo(t), filepath.Join(t.TempDir(), "lock")
	needing := func(constraint string) files {
		return files{"app/main.tf": fmt.Sprintf("terraform {\n  required_providers {\n    null = { version = %q }\n    local = {}\n  }\n}\n", constraint)}
	}
	offer := func(version string) {
		offerProvider(t, mirror, "null", "1."+version)
		offerProvider(t, mirror, "local", "2."+version)
	}
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply, EngineSettings: fmt.Sprintf("plugin_dirs = [%q]", mirror)}.Daemon(t)
	uses := func(command, null, local string) {
		t.Helper()
		d.Must(command, app)
		mentions(t, strings.Join(strings.Fields(rig.ReadFile(t, lock)), " "), `null" { version = "`+null, `local" { version = "`+local)
	}
	offer("0.0")
	repo.Write(files{"app/driftless.hcl": shellHook(stack.BeforePlan, "cp .terraform.lock.hcl '"+lock+"'")})
	repo.Push(needing(">= 1.0"))
	uses("sync", "1.0.0", "2.0.0")
	first := rig.ReadFile(t, lock)

	offer("1.0")
	repo.Push(needing(">= 0.9"))
	uses("sync", "1.0.0", "2.0.0")
	repo.Push(needing(">= 1.1"))
	uses("sync", "1.1.0", "2.0.0")
	offer("2.0")
	uses("upgrade", "1.2.0", "2.2.0")

	repo.Push(files{"app/.terraform.lock.hcl": first})
	syncTo(t, d, app, stack.Failed, stack.ReasonInit, "hashicorp/null")
	repo.Push(needing(">= 1.0"))
	uses("upgrade", "1.0.0", "2.0.0")
}

func TestARemoteRootModuleFollowsItsRef(t *testing.T) {
	t.Parallel()
	modules := rig.NewRepo(t)
	modules.Push(files{
		"roots/app/main.tf": takesIn + "module \"m\" { source = \"../../shared\" }\n" + outputOf("out", `"${var.in} ${module.m.out}"`),
		"shared/main.tf":    outputOf("out", `"one"`),
	})
	modules.Git("tag", "v1")
	manifest := func(ref string) string {
		return fmt.Sprintf("module = \"git::file://%s//roots/app?ref=%s\"\nvariables = { in = %[2]q }\n", modules.Dir, ref)
	}
	_, d := converged(t, stack.Tofu, files{"moving/driftless.hcl": manifest("main"), "pinned/driftless.hcl": manifest("v1")})
	modules.Push(files{"shared/main.tf": outputOf("out", `"two"`)})
	d.Converge()
	if moving, pinned := d.Outputs("infra/moving")["out"], d.Outputs("infra/pinned")["out"]; moving != "main two" || pinned != "v1 one" {
		t.Fatalf("the outputs are %q and %q", moving, pinned)
	}
}
