package e2e

import (
	"fmt"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestOneKeyOnTwoServers(t *testing.T) {
	t.Parallel()
	w, other := newWorld(t), rig.Moto(t)
	other.CreateBucket("state")
	on := func(url string) string {
		return destroyOnDelete + "allow_destroy = [\"*\"]\n" + strings.Replace(s3Backend("k"), "}", fmt.Sprintf("endpoints = { s3 = %q }\n}", url), 1)
	}
	_, repo, d := onAWS(t, stack.Tofu, files{
		"a/driftless.hcl": s3Backend("k"), "a/main.tf": w.thing("a"),
	})
	repo.Push(files{"b/driftless.hcl": on(other.URL), "b/main.tf": w.thing("b")})
	d.Converge()

	repo.Push(files{"alias/driftless.hcl": on(strings.Replace(other.URL, "127.0.0.1", "localhost", 1)), "alias/main.tf": w.thing("alias")})
	syncTo(t, d, "infra/alias", stack.Blocked, stack.ReasonStateShared, "infra/b")
	repo.Remove("alias")
	repo.Commit("remove the alias")
	d.Converge()
	w.expect("create a", "create b")
}
