package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite" // The driver.

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// execSQL changes the database of a data directory that no daemon holds.
func execSQL(t *testing.T, dataDir, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dataDir, "driftless.db"))
	rig.Check(t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	rig.Check(t, err)
}

// onFirstFormat returns a daemon on a copy of a data directory with schema version 1, and on the
// code that it last saw. Every later release has to open it, so it is never made again.
func onFirstFormat(t *testing.T) *rig.Daemon {
	t.Helper()
	repo := rig.NewRepo(t)
	rig.Check(t, os.CopyFS(repo.Dir, os.DirFS("testdata/v1/repository")))
	repo.Commit("The fixture's code")
	d := rig.Infra{Repo: repo, Source: rig.AutoFirstApply}.Daemon(t)
	rig.Check(t, os.CopyFS(d.DataDir, os.DirFS("testdata/v1/data")))
	return d
}

func TestFirstFormatOpensWhole(t *testing.T) {
	t.Parallel()
	const db, web, old = "infra/db", "infra/web", "infra/old"
	d := onFirstFormat(t)
	mentions(t, d.Expect(web, stack.Paused, "").Message, "a change freeze")
	mentions(t, d.Must("plan", db), "terraform_data.vital")
	if runs := d.Runs(web); !runs[len(runs)-1].Applied || d.Outputs(web)["token"] != "not-a-real-token" {
		t.Fatalf("%s has the runs %+v and the outputs %q", web, runs, d.Outputs(web))
	}
	mentions(t, d.Must("snapshots", "verify"), "4 checked, 0 damaged")
	mentions(t, d.Must("snapshots", "diff", web), "one", "two")

	// Only the record knows of the protection, and only the kept code can plan the removal.
	d.Must("resume", web)
	d.Sync()
	d.Expect(db, stack.Blocked, stack.ReasonProtected)
	if s := d.Expect(old, stack.NeedsApproval, stack.ReasonRemoved); s.Plan.Destroy != 1 {
		t.Fatalf("the removal's plan is %+v", s.Plan)
	}
	rig.Check(t, os.Remove(localState(d, web)))
	d.Must("restore", web, "--yes")
	d.Converge(web)
	if run := d.Runs(web)[0]; run.Result != stack.ResultNoChanges {
		t.Fatalf("the plan after a restore is %+v", run)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	d := onFirstFormat(t)
	execSQL(t, d.DataDir, "PRAGMA user_version = 1000")
	database := filepath.Join(d.DataDir, "driftless.db")
	before := rig.ReadFile(t, database)
	for _, command := range []string{"serve", "sync"} {
		refused(t, d, []string{command}, "schema version 1000", "newer driftless")
	}
	if rig.ReadFile(t, database) != before {
		t.Fatal("a database that was refused has changed")
	}
}
