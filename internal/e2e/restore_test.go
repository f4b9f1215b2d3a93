package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestRestoreToAnEarlierTime(t *testing.T) {
	t.Parallel()
	const app, user = "infra/app", "infra/user"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{
		"app/driftless.hcl": "", "app/main.tf": w.thing("a") + `output "v" { value = "one" }`,
		"user/driftless.hcl": "dependency \"app\" { path = \"../app\" }\nvariables = { v = dependency.app.outputs.v }",
		"user/main.tf":       "variable \"v\" {}\noutput \"v\" { value = var.v }",
	})
	// The time is taken as the list prints it.
	_, row, _ := strings.Cut(d.Must("snapshots", "list", app), "\n")
	repo.Push(files{"app/main.tf": w.thing("a") + w.thing("b") + `output "v" { value = "two" }`})
	d.Converge()
	later := d.Snapshots(app)[0]

	args := []string{"restore", app, "--at", strings.Fields(row)[2]}
	refused(t, d, args, "terraform_data.b", "--yes")
	refused(t, d, []string{"restore", app, "--at", "2001-01-01", "--yes"}, "no snapshot from that time")
	d.Must(append(args, "--yes")...)
	d.Sync()
	if s := d.Expect(app, stack.NeedsApproval, stack.ReasonRestored); s.Plan.Add != 1 || d.Outputs(user)["v"] != "two" {
		t.Fatalf("the plan is %+v, and the dependent has %q", s.Plan, d.Outputs(user))
	}

	d.Must("restore", app, "--snapshot", string(later.ID), "--yes")
	d.Converge()
	w.expect("create a", "create b")
}

func TestRestoreIntoAnotherBackend(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		const app = "infra/app"
		w := newWorld(t)
		aws, repo, d := onAWS(t, engine, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
		rig.Check(t, os.Remove(localState(d, app)))
		repo.Push(files{"app/driftless.hcl": strings.Replace(s3Backend("app"), "}", "use_lockfile = true\n}", 1)})

		aws.PutObject("state", "app.tflock", `{"ID": "held-by-hand", "Who": "someone@elsewhere", "Created": "2020-01-01T00:00:00Z"}`)
		refused(t, d, []string{"restore", app, "--yes"}, "locked by someone@elsewhere", "nothing was written")
		if _, written := aws.Object("state", "app"); written {
			t.Fatal("the restore wrote past a lock")
		}
		aws.DeleteObject("state", "app.tflock")

		d.Must("restore", app, "--yes")
		d.Converge()
		newest := d.Snapshots(app)[0]
		if state, _ := aws.Object("state", "app"); !strings.Contains(state, newest.Lineage) || newest.Location.Name() != "s3 bucket=state key=app" {
			t.Fatalf("the bucket holds %q, and the newest snapshot is %+v", state, newest)
		}
		w.expect("create a")
	})
}

func TestRestoreFromAFile(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	_, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": inputOf(`"first"`)})
	own, lineage := rig.ReadFile(t, localState(d, app)), d.Snapshots(app)[0].Lineage
	rig.WriteFiles(t, d.Dir, files{
		"empty": "", "no-state": "{}", "cut": own[:len(own)/2], "text": "hello\n",
		"from elsewhere": "\ufeff" + strings.ReplaceAll(own, lineage, "another-lineage") + "\r\n",
	})
	for name, cause := range map[string]string{"missing": "no such file", "empty": "no state", "no-state": "state", "cut": "state", "text": "state"} {
		refused(t, d, []string{"restore", app, "--file", name, "--yes"}, cause)
	}
	if rig.ReadFile(t, localState(d, app)) != own || len(d.Snapshots(app)) != 1 || d.Stack(app).Status != stack.InSync {
		t.Fatal("a file that was refused changed something")
	}

	rig.Check(t, os.WriteFile(localState(d, app), []byte(rewritten(t, own, "first", "outside")), 0o600))
	mentions(t, d.Must("restore", app, "--file", "from elsewhere", "--yes"), "another lineage")
	d.Converge()
	all := d.Snapshots(app)
	if len(all) != 3 || all[0].Lineage != "another-lineage" || all[1].Cause != stack.CauseBeforeRestore {
		t.Fatalf("the snapshots are %+v", all)
	}
	mentions(t, d.Must("snapshots", "diff", app), "outside")
}

func TestRestoreOfALostState(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	old := rig.ReadFile(t, localState(d, app))
	repo.Push(files{"app/b.tf": w.thing("b")})
	d.Converge()

	// Neither a snapshot nor a look at the old state makes it the one that a restore brings back.
	rig.Check(t, os.WriteFile(localState(d, app), []byte(old), 0o600))
	refused(t, d, []string{"snapshots", "take"}, "older")
	d.WaitFor(app, stack.Blocked, stack.ReasonStateLost)
	d.Must("exec", app, "--", "state", "list")
	d.Must("restore", "--all", "--yes")
	d.Converge()

	rig.Check(t, os.WriteFile(localState(d, app), []byte(old[:len(old)/2]), 0o600))
	d.Must("restore", app, "--yes")
	d.Converge()
	if kept, _ := filepath.Glob(localState(d, app) + ".damaged-*"); len(kept) != 1 {
		t.Fatalf("the damaged file is at %q", kept)
	}
	w.expect("create a", "create b")
}
