package e2e

import (
	"testing"

	"driftless/internal/stack"
)

func TestAForksCommitIsNeverPreviewed(t *testing.T) {
	t.Parallel()
	const app = "infra/app"
	w := newWorld(t)
	repo, d := converged(t, stack.Tofu, files{"app/driftless.hcl": "", "app/main.tf": w.thing("a")})
	own := branch(repo, "own", files{"app/b.tf": w.thing("b")})
	forked := branch(repo, "forked", files{"app/c.tf": w.thing("c")})
	// A forge keeps a fork's pull request under a ref like this, and on no branch.
	repo.Git("update-ref", "refs/pull/1/head", forked)
	repo.Git("branch", "-D", "forked")

	refused(t, d, []string{"plan", app, "--ref", "refs/pull/1/head"}, "fork")
	for _, ref := range []string{forked, forked[:8], "pull/1/head"} {
		refused(t, d, []string{"plan", app, "--ref", ref}, `has no branch, tag or commit "`+ref+`"`)
	}
	expectPreview(t, d, app, own, stack.InSync, "", "create b")
}
