package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// branch commits files on a new branch off main, and goes back.
func branch(repo *rig.Repo, name string, content files) string {
	repo.Git("checkout", "--quiet", "-b", name, "main")
	defer repo.Git("checkout", "--quiet", "main")
	return repo.Push(content)
}

// expectPreview ends the test unless a preview has this verdict and these changes, and returns its words.
func expectPreview(t *testing.T, d *rig.Daemon, id, ref string, status stack.Status, reason stack.Reason, changes ...string) string {
	t.Helper()
	preview := rig.Decode[struct {
		Plan    stack.Plan
		Verdict stack.Condition
		Notes   []string
	}](t, d.Run("plan", id, "--ref", ref, "--json").Stdout)
	var got []string
	for _, c := range preview.Plan.Changes {
		got = append(got, fmt.Sprint(c.Action, " ", strings.TrimPrefix(string(c.Address), "terraform_data.")))
	}
	if preview.Verdict.Status != status || preview.Verdict.Reason != reason || !slices.Equal(got, changes) {
		t.Fatalf("the preview of %s at %s is %+v", id, ref, preview)
	}
	return fmt.Sprint(preview.Verdict.Message, preview.Notes)
}

func TestAPreviewLeavesNoTrace(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a") + w.thing("db", protect)})
	state, runs, snapshots := rig.ReadFile(t, localState(d, app)), len(d.Runs(app)), len(d.Snapshots(app))
	var hooks string
	for _, point := range []stack.HookPoint{stack.BeforeInit, stack.BeforePlan, stack.AfterPlan, stack.BeforeApply, stack.AfterApply} {
		hooks += shellHook(point, "echo hook >> '"+w.path+"'")
	}
	branch(repo, "swap", files{"app/driftless.hcl": hooks, "app/main.tf": w.thing("a", protect) + w.thing("db") + w.thing("b")})
	branch(repo, "drop", files{
		"app/main.tf":       w.thing("a"),
		"new/driftless.hcl": "", "new/main.tf": w.thing("n"),
		"spaced/driftless.hcl": `workspace = "blue"`, "spaced/main.tf": w.thing("s"),
		"copy/driftless.hcl": fmt.Sprintf(`backend "local" { path = %q }`, localState(d, app)), "copy/main.tf": w.thing("a") + w.thing("db"),
	})
	mentions(t, expectPreview(t, d, app, "swap", stack.InSync, "", "create b"), "runs no hook")
	expectPreview(t, d, app, "drop", stack.Blocked, stack.ReasonProtected, "delete db")
	expectPreview(t, d, "infra/new", "drop", stack.InSync, "", "create n")
	mentions(t, expectPreview(t, d, "infra/spaced", "drop", stack.Pending, ""), `"blue" does not exist yet`)
	expectPreview(t, d, "infra/copy", "drop", stack.Blocked, stack.ReasonStateShared)
	refused(t, d, []string{"approve", app, "--plan", "preview"})
	refused(t, d, []string{"plan", app, "--ref", "nowhere"}, "nowhere")

	w.expect("create a", "create db")
	states, err := filepath.Glob(filepath.Join(d.DataDir, "state", "*", "*.tfstate"))
	rig.Check(t, err)
	s := d.Expect(app, stack.InSync, "")
	if !slices.Equal(s.Protected, []stack.Address{"terraform_data.db"}) || len(states) != 1 || len(d.Status().Stacks) != 1 ||
		rig.ReadFile(t, states[0]) != state || len(d.Runs(app)) != runs || len(d.Snapshots(app)) != snapshots {
		t.Fatalf("the previews left %+v and the states %q", s, states)
	}
}

func TestAPreviewIsOfTheMerge(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	branch(repo, "apart", files{"app/b.tf": w.thing("b")})
	branch(repo, "same", files{"app/main.tf": w.thing("a") + w.thing("b")})
	repo.Push(files{"app/main.tf": w.thing("newer") + w.thing("a")})
	d.Converge()
	mentions(t, expectPreview(t, d, app, "apart", stack.InSync, "", "create b"), "behind")
	mentions(t, expectPreview(t, d, app, "same", stack.NeedsApproval, stack.ReasonDestructive, "create b", "delete newer"), "behind", "app/main.tf")

	// An output that the merge may bring is waited for. One that it cannot bring is a fault.
	dependent := files{"web/driftless.hcl": dependingOn("app"), "web/main.tf": takesIn}
	branch(repo, "typo", dependent)
	expectPreview(t, d, "infra/web", "typo", stack.Failed, stack.ReasonManifest)
	dependent["app/out.tf"], dependent["top/driftless.hcl"], dependent["top/main.tf"] = outputOf("out", "1"), dependingOn("web"), takesIn
	branch(repo, "chain", dependent)
	mentions(t, expectPreview(t, d, "infra/web", "chain", stack.Waiting, stack.ReasonDependency), `"out" of infra/app`)
	mentions(t, d.Must("plan", "infra/top", "--ref", "chain"), "only after a merge", "infra/web")
}

func TestAPullRequestFromItsPlanToItsApply(t *testing.T) {
	t.Parallel()
	const repoAPI, app = "/repos/acme/infra", "infra/app"
	w, gitea, repo := newWorld(t), rig.Gitea(t), rig.NewRepo(t)
	repo.Push(files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	branch(repo, "change", files{"app/b.tf": w.thing("b", `input = "a-value"`)})
	repo.Push(files{"newer/driftless.hcl": "", "newer/main.tf": w.thing("newer")})
	url := gitea.Host("infra", repo)
	config := func(forgeToken string) string {
		return fmt.Sprintf(`source "infra" {
  url            = %q
  token          = %q
  poll           = "2s"
  %s
  forge "gitea" {
    token         = %q
    pull_requests = true
  }
}`, url, gitea.Token, rig.AutoFirstApply, forgeToken)
	}
	d := rig.NewDaemon(t, config("a-wrong-token")).Start()
	d.Converge()
	rig.Eventually(t, "the forge's refusal to show", func() bool { return strings.Contains(d.Must("status"), "cannot report to its forge") })
	d.Reconfigure(config(gitea.Token))

	awaitStatus := func(commit, name string) {
		t.Helper()
		type status struct{ Context, Status string }
		rig.Eventually(t, name+" to pass", func() bool {
			return slices.Contains(rig.Decode[[]status](t, gitea.API(http.MethodGet, repoAPI+"/statuses/"+commit, "")), status{name, "success"})
		})
	}
	post := func(path, body string) {
		t.Helper()
		header := http.Header{"Authorization": {"token " + gitea.Token}, "Content-Type": {"application/json"}}
		rig.Eventually(t, "gitea to accept "+path, func() bool {
			return rig.Request(t, http.MethodPost, gitea.URL+"/api/v1"+repoAPI+path, header, body).Code < http.StatusMultipleChoices
		})
	}
	expectComment := func(words ...string) {
		t.Helper()
		awaitStatus(repo.Git("rev-parse", "change"), "driftless-plan/"+app)
		comments := rig.Decode[[]struct{ Body string }](t, gitea.API(http.MethodGet, repoAPI+"/issues/1/comments", ""))
		if len(comments) != 1 || strings.Contains(comments[0].Body, "newer") || strings.Contains(comments[0].Body, "a-value") {
			t.Fatalf("the comments are %q", comments)
		}
		mentions(t, comments[0].Body, words...)
	}
	repo.Git("push", "--quiet", "origin", "change")
	post("/pulls", `{"title": "Change", "head": "change", "base": "main"}`)
	expectComment("Will be applied: 1 to add", "+ terraform_data.b", "behind")
	repo.Git("checkout", "--quiet", "change")
	repo.Push(files{"app/c.tf": w.thing("c")})
	repo.Git("push", "--quiet", "origin", "change")
	expectComment("2 to add", "+ terraform_data.c")
	w.expect("create a", "create newer")

	post("/pulls/1/merge", `{"Do": "merge"}`)
	repo.Git("fetch", "--quiet", "origin")
	awaitStatus(repo.Git("rev-parse", "origin/main"), "driftless/"+app)
	w.expect("create a", "create newer", "create b", "create c")
}
