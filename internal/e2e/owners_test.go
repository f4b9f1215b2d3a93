package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// The stack that only reports has planned on the state while it was empty, so snapshots of it are due.
func TestASnapshotTakesNoStateFromItsOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	aws, repo, d := onAWS(t, stack.Tofu, files{"README": ""})
	alias := fmt.Sprintf("endpoints = { s3 = %q }\n}", strings.Replace(aws.URL, "127.0.0.1", "localhost", 1))
	repo.Push(files{"alias/driftless.hcl": "apply = \"never\"\n" + strings.Replace(s3Backend("k"), "}", alias, 1), "alias/main.tf": w.thing("alias")})
	syncTo(t, d, "infra/alias", stack.Drifted, stack.ReasonReportOnly)
	repo.Push(files{"owner/driftless.hcl": s3Backend("k"), "owner/main.tf": w.thing("owner")})
	d.Converge("infra/owner")

	d.Must("snapshots", "take", "infra/alias")
	d.Converge("infra/owner")
	if taken := d.Snapshots("infra/alias"); len(taken) > 0 {
		t.Errorf("another stack's state is among its snapshots: %+v", taken)
	}
}

func TestARestoreLeavesAnotherStacksDamagedState(t *testing.T) {
	t.Parallel()
	w, dir := newWorld(t), t.TempDir()
	shared := fmt.Sprintf("backend \"local\" { path = %q }\n", filepath.Join(dir, "state"))
	repo, d := converged(t, stack.Tofu, files{"a/driftless.hcl": shared, "a/main.tf": w.thing("a"), "b/driftless.hcl": "", "b/main.tf": w.thing("b")})
	repo.Push(files{"b/driftless.hcl": shared})
	syncTo(t, d, "infra/b", stack.Blocked, stack.ReasonStateShared)

	const cut = `{"version": 4, "resou`
	rig.WriteFiles(t, dir, files{"state": cut})
	refused(t, d, []string{"restore", "infra/b", "--yes"}, "infra/a already keeps its state")
	if got := rig.ReadFile(t, filepath.Join(dir, "state")); got != cut {
		t.Errorf("the state is now %s", got)
	}
}
