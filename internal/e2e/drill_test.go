package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func loseDataDir(t *testing.T, d *rig.Daemon) {
	t.Helper()
	d.Stop()
	rig.Must(t, exec.Command("chmod", "-R", "u+w", d.DataDir)) // The checkout is read-only.
	rig.Check(t, os.RemoveAll(d.DataDir))
}

func TestDrill(t *testing.T) {
	t.Parallel()
	const stacks, guarded, dependent = 20, "infra/s00", "infra/s19"
	w, v, repo := newWorld(t), newVault(t), rig.NewRepo(t)
	content, created := files{"s00/vital.tf": w.thing("vital", protect)}, []string{"create vital"}
	for i := range stacks {
		name := fmt.Sprintf("s%02d", i)
		content[name+"/driftless.hcl"], content[name+"/main.tf"] = "", w.thing(name)
		created = append(created, "create "+name)
	}
	content["s18/out.tf"] = `output "id" { value = terraform_data.s18.id }`
	content["s19/driftless.hcl"] = "dependency \"up\" { path = \"../s18\" }\nvariables = { id = dependency.up.outputs.id }"
	content["s19/in.tf"] = "variable \"id\" {}\noutput \"id\" { value = var.id }"
	repo.Push(content)
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply, Config: v.config(v.key)}.Start(t)
	d.Converge()
	awaitSecondCopies(t, d)
	everyStack := func(status stack.Status, reason stack.Reason, word string) {
		t.Helper()
		rig.Eventually(t, fmt.Sprintf("every stack to be %s %s", status, reason), func() bool {
			all := d.Status().Stacks
			return len(all) == stacks && !slices.ContainsFunc(all, func(s rig.Stack) bool {
				if s.ID == dependent {
					return s.Reason != stack.ReasonDependency
				}
				return s.Status != status || s.Reason != reason || !strings.Contains(s.Message, word)
			})
		})
		w.expect(created...)
	}

	loseDataDir(t, d)
	// Now only a snapshot knows that this resource is protected.
	repo.Remove("s00/vital.tf")
	repo.Commit("Delete a protected block")
	v.down.Store(true)
	d.Start()
	everyStack(stack.Waiting, stack.ReasonBackups, "cannot be asked")
	refused(t, d, []string{"restore", "--all", "--yes"}, "s3://vault")
	v.down.Store(false)
	everyStack(stack.Blocked, stack.ReasonStateLost, "snapshot")

	result := d.Run("restore", "--all", "--yes")
	if out := result.Stdout + result.Stderr; result.Code != 0 || strings.Count(out, "Restored ") != stacks {
		t.Fatal(out)
	}
	for _, s := range d.Status().Stacks {
		if s.ID == guarded {
			mentions(t, d.WaitFor(guarded, stack.Blocked, stack.ReasonProtected).Message, "terraform_data.vital")
		} else {
			d.WaitFor(s.ID, stack.InSync, "")
		}
	}
	if runs := d.Must("runs", "--json"); strings.Contains(strings.ReplaceAll(runs, " ", ""), `"applied":true`) {
		t.Fatalf("something was applied: %s", runs)
	}
	w.expect(created...)
}

// The state outlives the machine here, and what the daemon knew of it does not.
func TestRecoveryWithStateInS3(t *testing.T) {
	t.Parallel()
	const guarded, rewound, destroyed = "infra/guarded", "infra/rewound", "infra/destroyed"
	w, v, repo := newWorld(t), newVault(t), rig.NewRepo(t)
	v.CreateBucket("state")
	onS3 := func(key string) string { return "credentials = [\"aws\"]\n" + s3Backend(key) }
	repo.Push(files{
		"guarded/driftless.hcl": onS3("guarded"), "guarded/main.tf": w.thing("vital", protect),
		"rewound/driftless.hcl": onS3("rewound"), "rewound/main.tf": w.thing("a") + w.thing("b"),
		"destroyed/driftless.hcl": "", "destroyed/main.tf": w.thing("gone"),
	})
	infra := rig.Infra{Repo: repo, Source: "credentials = [\"aws\"]\n" + rig.AutoFirstApply, Config: v.config(nil)}
	d := infra.Start(t)
	d.Converge()
	d.Must("exec", rewound, "--", "state", "rm", "terraform_data.b")
	d.Run("destroy", destroyed)
	d.WaitUntil(destroyed, "have a plan", func(s rig.Stack) bool { return s.Plan != nil })
	d.Approve(destroyed)
	awaitSecondCopies(t, d)

	loseDataDir(t, d)
	repo.Push(files{"guarded/main.tf": "locals {}"})
	d.Start()
	mentions(t, d.WaitFor(guarded, stack.Waiting, stack.ReasonBackups).Message, "protected", "identity")
	for _, id := range []stack.ID{rewound, destroyed} {
		d.WaitFor(id, stack.NeedsApproval, stack.ReasonRestored)
	}
	infra.Config = v.config(v.key)
	d.Reconfigure(infra.HCL(t))
	syncTo(t, d, guarded, stack.Blocked, stack.ReasonProtected, "terraform_data.vital")
	w.expect("create vital", "create a", "create b", "create gone", "destroy gone")
}

func TestDataDirMoves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{
		"plain/driftless.hcl": "", "plain/main.tf": w.thing("a") + `resource "null_resource" "n" {}`,
		"own/driftless.hcl": "", "own/main.tf": "terraform {\n backend \"local\" { path = \"own.tfstate\" }\n}" + w.thing("b"),
	})
	d.Stop()
	was := d.DataDir
	d.DataDir += "-moved"
	rig.Check(t, os.Rename(was, d.DataDir))
	d.WriteConfig(strings.ReplaceAll(rig.ReadFile(t, d.ConfigPath), was, d.DataDir))

	// No plan has told the record of the new place yet.
	d.Must("snapshots", "take")
	if at := d.Stack("infra/plain").Location; string(at) != "local "+localState(d, "infra/plain") {
		t.Fatalf("the state is said to be at %s", at)
	}
	repo.Push(files{"plain/c.tf": w.thing("c"), "own/d.tf": w.thing("d")})
	d.Converge()
	w.expect("create a", "create b", "create c", "create d")
	if rig.Exists(was) {
		t.Fatalf("something was written to %s", was)
	}
}

// The page's blocks are run as printed and in order, around the events that its text tells of.
func TestBackupsPage(t *testing.T) {
	t.Parallel()
	w, aws, repo := newWorld(t), rig.Moto(t), rig.NewRepo(t)
	aws.CreateBucket("acme-backups")
	repo.Push(files{"prod/db/driftless.hcl": "", "prod/db/main.tf": w.thing("db", protect)})
	infra := rig.Infra{Repo: repo, Source: rig.AutoFirstApply}
	d := infra.Daemon(t)
	tools := t.TempDir()
	for name, path := range map[string]string{"driftless": rig.Binary(t), "age": rig.Tool(t, "age"), "age-keygen": rig.Tool(t, "age-keygen")} {
		rig.Check(t, os.Symlink(path, filepath.Join(tools, name)))
	}

	blocks := regexp.MustCompile("(?s)```(sh|hcl)\n(.*?)```").FindAllStringSubmatch(rig.ReadFile(t, "../../docs/backups.md"), -1)
	for _, block := range blocks {
		switch text := block[2]; {
		case block[1] == "hcl":
			recipient := strings.TrimSpace(rig.Must(t, exec.Command(rig.Tool(t, "age-keygen"), "-y", filepath.Join(d.Dir, "backup.key"))))
			text, _, _ = strings.Cut(text, `credentials "backups" {`) // The test's bucket has its own.
			infra.Config = aws.Credentials("backups") + regexp.MustCompile(`age1\w+`).ReplaceAllString(text, recipient)
			d.WriteConfig(infra.HCL(t))
			d.Start().Converge()
			awaitSecondCopies(t, d)
			key := aws.Keys("acme-backups")[0]
			object, _ := aws.Object("acme-backups", key)
			rig.WriteFiles(t, d.Dir, files{"snapshot.tar.gz.age": object})
			continue
		case strings.Contains(text, "restore --all"):
			awaitSecondCopies(t, d)
			loseDataDir(t, d)
		}
		shell := exec.Command("sh", "-exc", `PATH="$0:$PATH"`+"\n"+block[2], tools)
		shell.Dir, shell.Env = d.Dir, d.Env
		rig.Must(t, shell)
	}
	if s := d.Expect("infra/prod/db", stack.InSync, ""); d.Running() || len(s.Protected) != 1 {
		t.Fatalf("the page did not lead through a recovery: %+v", s)
	}
	w.expect("create db")
}
