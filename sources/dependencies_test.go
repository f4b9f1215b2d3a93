package sources

import (
	"fmt"
	"slices"
	"testing"

	"driftless/internal/stack"
)

func TestDependencies(t *testing.T) {
	t.Parallel()
	on := func(path string) string { return fmt.Sprintf("dependency \"up\" {\n  path = %q\n}\n", path) }
	const both = "stack \"dev\" {}\nstack \"prod\" {}\n"
	manifests := files{
		"net": `name = "network"`, "db": on("../net") + both, "app": on("../db") + both,
		"picks": "dependency \"up\" {\n  path = \"../db\"\n  stack = \"prod\"\n}", "vague": on("../db"), "lost": on("../none"),
		"x": on("../y"), "y": on("../z"), "z": on("../x"), "after": on("../x"),
	}
	all := files{}
	for dir, content := range manifests {
		all[dir+"/driftless.hcl"], all[dir+"/main.tf"] = content, code
	}
	repo := repoWith(t, all)
	source := open(t, Config{URL: repo.Dir})
	r := fetch(t, source)
	upstream := func(r *Revision, name string) stack.ID {
		equal(t, "error of "+name, find(t, r, name).Err, nil)
		return find(t, r, name).Spec.Dependencies[0].Stack
	}
	for name, want := range map[string]stack.ID{"db:dev": "infra/network", "app:dev": "infra/db:dev", "app:prod": "infra/db:prod", "picks": "infra/db:prod", "after": "infra/x"} {
		equal(t, "upstream of "+name, upstream(r, name), want)
	}
	says(t, find(t, r, "vague").Err, "vague/driftless.hcl", "dev, prod")
	says(t, find(t, r, "lost").Err, "none has no driftless.hcl")
	for _, name := range []string{"x", "y", "z"} {
		says(t, find(t, r, name).Err, "cycle: infra/x -> infra/y -> infra/z -> infra/x")
	}

	repo.Push(files{"net/driftless.hcl": "{", "z/driftless.hcl": `name = "x"`})
	next := fetch(t, source)
	equal(t, "a broken upstream", upstream(next, "db:dev"), "infra/network")
	claims := slices.DeleteFunc(slices.Clone(next.Stacks), func(s Stack) bool { return s.Spec.ID != "infra/x" })
	equal(t, "claims to one name", len(claims), 2)
	equal(t, "the earlier revision", find(t, r, "y").Spec.Dependencies[0].Stack, "infra/z")
}
