package sources

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestAChangePlansExactlyItsUsers(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("prod", "preprod", "prod/nested", "linked", "reader", "hooked", "values", "watcher", "deep/versioned"), files{
		"README.md":               "",
		"prod/call.tf":            call("../modules/app"),
		"modules/app/main.tf":     call("../leaf") + local(`file("${path.module}/../../data/module.txt")`),
		"modules/app/root.tf":     local(`file("../data/cwd.txt")`),
		"modules/leaf/main.tf":    code,
		"linked/shared.tf":        "-> ../alias/shared.tf",
		"alias":                   "-> common",
		"common/shared.tf":        local(`file("../data/linked.txt")`),
		"common/other.tf":         "",
		"reader/read.tf":          local(`[file("../data/read.txt"), "${path.module}/../templates/${var.x}.tpl", "../later/x.zip", "../../../etc/passwd"]`),
		"hooked/driftless.hcl":    `hook "after_apply" { command = ["sh", "-c", "../scripts/smoke.sh --all"] }`,
		"values/driftless.hcl":    "var_files = [\"../vars/prod.tfvars\"]\nbackend_files = [\"../vars/prod.tfbackend\"]\nvariables = { p = \"../data/variable.txt\" }",
		"values/a.auto.tfvars":    `q = "../data/auto.txt"`,
		"vars/prod.tfvars":        "# see ../README.md\nr = \"../data/tfvars.txt\"",
		"vars/prod.tfbackend":     "",
		"watcher/driftless.hcl":   `watch = ["../scripts/**/*.py", "../charts/**", "../VERSION"]`,
		"elsewhere/driftless.hcl": `module = "../modules/leaf"`,
	})
	source := open(t, Config{URL: repo.Dir})
	before := fetch(t, source)
	for i, c := range []struct{ file, want string }{
		{"README.md", ""},
		{"prod/new.txt", "prod"},
		{"preprod/main.tf", "preprod"},
		{"prod/nested/main.tf", "prod/nested"},
		{"modules/leaf/main.tf", "elsewhere prod"},
		{"modules/leafy/main.tf", ""},
		{"data/module.txt", "prod"},
		{"data/cwd.txt", "prod"},
		{"data/linked.txt", "linked"},
		{"common/other.tf", ""},
		{"common/shared.tf", "linked"},
		{"data/read.txt", "reader"},
		{"templates/a/b.tpl", "reader"},
		{"later/x.zip", "reader"},
		{"later/y.zip", ""},
		{"scripts/smoke.sh", "hooked"},
		{"data/variable.txt", "values"},
		{"data/auto.txt", "values"},
		{"data/tfvars.txt", "values"},
		{"vars/prod.tfbackend", "values"},
		{"vars/prod.tfvars", "values"},
		{"scripts/a/b.py", "watcher"},
		{"scripts/a/b.rb", ""},
		{"charts/a/b.yaml", "watcher"},
		{"VERSION", "watcher"},
		{"deep/.terraform-version", "deep/versioned"},
		{"elsewhere/notes.txt", "elsewhere"},
	} {
		var want []stack.ID
		for _, name := range strings.Fields(c.want) {
			want = append(want, stack.ID("infra/"+name))
		}
		equal(t, "affected by "+c.file, before.Affected([]string{c.file}), want)
		repo.Push(files{c.file: fmt.Sprintf("# %d\n", i)})
		after := fetch(t, source)
		equal(t, "digests changed by "+c.file, changed(before, after), want)
		before = after
	}
	for _, s := range before.Stacks {
		equal(t, "error of "+string(s.Spec.ID), s.Err, nil)
	}
}

func TestAComputedSourceBringsWhatItsModuleUses(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("app", "app/nested", "plain"), files{
		"app/call.tofu":         local(`"../modules"`) + "\nmodule \"m\" { source = \"${local.base}/${var.release}\" }",
		"app/nested/read.tf":    local(`file("../../data/nested.txt")`),
		"plain/read.tf":         local(`fileset("../modules", "*")`),
		"modules/v1/main.tf":    call("../../lib/leaf") + local(`file("${path.module}/../../data/v1.txt")`),
		"modules/draft/main.tf": "resource {",
		"lib/leaf/main.tf":      local(`file("../data/cwd.txt")`),
	})
	revision := fetch(t, open(t, Config{URL: repo.Dir}))
	for _, file := range []string{"data/v1.txt", "lib/leaf/main.tf", "data/cwd.txt"} {
		equal(t, "affected by "+file, revision.Affected([]string{file}), []stack.ID{"infra/app"})
	}
	equal(t, "affected by a nested stack's file", revision.Affected([]string{"data/nested.txt"}), []stack.ID{"infra/app/nested"})
	equal(t, "error", find(t, revision, "app").Err, nil)
}

func TestDigestCoversModesButNoManifest(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("a"), files{"a/run.sh": "true"})
	source := open(t, Config{URL: repo.Dir})
	first := fetch(t, source)
	repo.Push(files{"a/driftless.hcl": "apply = \"manual\"\nwatch = [\"*.sh\", \"../none/**\"]"})
	second := fetch(t, source)
	equal(t, "changed by the manifest", changed(first, second), nil)
	equal(t, "apply", find(t, second, "a").Spec.Apply, stack.ApplyManual)
	equal(t, "affected by the manifest", second.Affected([]string{"a/driftless.hcl"}), []stack.ID{"infra/a"})
	repo.Git("update-index", "--chmod=+x", "a/run.sh")
	repo.Git("commit", "-qm", "Mode")
	equal(t, "changed by a mode", changed(second, fetch(t, source)), []stack.ID{"infra/a"})
}

func TestArchiveAndLinks(t *testing.T) {
	t.Parallel()
	inputs := files{
		"envs/é prod/driftless.hcl": "\ufeffapply = \"manual\"\r\n",
		"envs/é prod/main.tf":       call("../../modules/app") + local(`"../../build/x.zip"`) + "terraform {\n  required_version = \">= 1.5\"\n}\n",
		"envs/é prod/run.sh":        "#!/bin/sh\n",
		"envs/é prod/shared.txt":    "-> ../../common/shared.txt",
		"envs/.opentofu-version":    "\ufeff# pinned\r\n1.11.5\r\n",
		"common/shared.txt":         "shared",
		"modules/app/main.tf":       code,
	}
	crowd := files{}
	for i := range 257 {
		crowd[fmt.Sprintf("modules/other%d/main.tf", i)] = ""
	}
	repo := repoWith(t, inputs, crowd, stacks("envs/dev", "envs/é prod/sub/nested"),
		files{"README.md": "", "common/other.txt": "", "build/.keep": "", ".opentofu-version": "1.9.0"})
	for _, cfg := range []Config{{URL: repo.Dir}, {Dir: repo.Dir}} {
		r := fetch(t, open(t, cfg))
		s := find(t, r, "envs/é prod")
		equal(t, "archive", archived(t, r, "envs/é prod"), inputs)
		equal(t, "inputs", r.Inputs(s), slices.Sorted(maps.Keys(inputs)))
		equal(t, "links", r.Links(s), []string{".opentofu-version", "README.md", "build/.keep", "common/other.txt", "envs/dev", "envs/é prod/sub/nested"})
		equal(t, "version files", s.VersionFiles, map[stack.Engine]string{stack.Tofu: "1.11.5"})
		equal(t, "required version", s.RequiredVersion[stack.Tofu], []string{">= 1.5"})
	}
}

func TestAFaultFailsOnlyItsStack(t *testing.T) {
	t.Parallel()
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\nsize 12345\n"
	want := map[string]string{
		"syntax":   "modules/bad/main.tf:2",
		"lfs":      "lfs/assets/x.zip is a Git LFS pointer",
		"escape":   "symlink escape/key points outside the repository",
		"absolute": "symlink absolute/key points outside the repository",
		"sneaky":   "points outside the repository",
		"loop":     "over 40 symlinks",
		"outside":  `module "m": the source "../../x" leaves the repository`,
		"missing":  `module "m": there is no directory modules/none`,
		"endless":  "endless -> modules/a -> modules/b -> modules/a",
		"deep":     "deeper than the limit of 64",
		"vars":     "vars/driftless.hcl: var_files: there is no file vars/none.tfvars",
		"nowhere":  "nowhere/driftless.hcl: module: there is no directory none",
		"codeless": "modules/docs holds no code",
	}
	chain := files{}
	for i := range 70 {
		chain[fmt.Sprintf("chain/%d/main.tf", i)] = call(fmt.Sprintf("../%d", i+1))
	}
	repo := repoWith(t, stacks(slices.Collect(maps.Keys(want))...), stacks("good", "broken"), chain, files{
		"syntax/main.tf": call("../modules/bad"), "modules/bad/main.tf": "\nresource {{",
		"lfs/assets/x.zip": pointer, "unused.zip": pointer,
		"escape/key": "-> ../../key", "absolute/key": "-> /etc/hostname", "unused": "-> /etc",
		"sneaky/key": "-> ../modules/up/../key", "modules/up": "-> ..",
		"loop/a": "-> b", "loop/b": "-> a",
		"outside/main.tf": call("../../x"), "missing/main.tf": call("../modules/none"),
		"endless/main.tf": call("../modules/a"), "modules/a/main.tf": call("../b"), "modules/b/main.tf": call("../a"),
		"deep/main.tf":           call("../chain/0"),
		"vars/driftless.hcl":     `var_files = ["none.tfvars"]`,
		"nowhere/driftless.hcl":  `module = "../none"`,
		"codeless/driftless.hcl": `module = "../modules/docs"`, "modules/docs/README.md": "",
		"good/dangling":        "-> ../not/there",
		"broken/driftless.hcl": "\naply = 1",
	})
	source := open(t, Config{URL: repo.Dir})
	r := fetch(t, source)
	for name, message := range want {
		says(t, find(t, r, name).Err, message)
	}
	equal(t, "error of the good stack", find(t, r, "good").Err, nil)
	if len(r.Broken) != 1 || r.Broken[0].ID != "infra/broken" || !r.HasManifest("broken") {
		t.Fatalf("broken: %v", r.Broken)
	}
	says(t, r.Broken[0].Err, "broken/driftless.hcl:2")
	equal(t, "a link out of the checkout exists", rig.Exists(source.Checkout()+"/unused"), false)

	repo.Push(files{"modules/bad/main.tf": code, "modules/none/main.tf": code, "vars/none.tfvars": ""})
	r = fetch(t, source)
	for _, name := range []string{"syntax", "missing", "vars"} {
		equal(t, "error of the mended stack "+name, find(t, r, name).Err, nil)
	}
}

func TestPathsNarrowTheStacksAndNotTheManifests(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("prod", "prod/db", "preprod/db"))
	r := fetch(t, open(t, Config{URL: repo.Dir, Paths: []string{"prod/**"}}))
	equal(t, "stacks", changed(&Revision{}, r), []stack.ID{"infra/prod", "infra/prod/db"})
	equal(t, "manifests", []bool{r.HasManifest("preprod/db"), r.HasManifest("preprod"), r.HasManifest("no/such")}, []bool{true, false, false})
}

func TestParsedModulesOutlastARestart(t *testing.T) {
	t.Parallel()
	all := files{"modules/app/main.tf": local(`["../../data/a", "../b"]`), "data/a": "", "b": "", "bad/driftless.hcl": "", "bad/main.tf": "{"}
	for i := range 60 {
		maps.Copy(all, stacks(fmt.Sprint("s", i)))
		all[fmt.Sprintf("s%d/call.tf", i)] = call("../modules/app") + "terraform {\n  required_version = \">= 1.5\"\n}\n"
	}
	cfg, cache := Config{URL: repoWith(t, all).Dir}, t.TempDir()
	first := fetch(t, openIn(t, cfg, cache))
	saved := rig.ReadFile(t, cache+"/modules.json")
	altered := strings.ReplaceAll(saved, "1.5", "9.9")
	for _, c := range []struct{ name, file, want string }{
		{"as saved", saved, ">= 1.5"},
		{"altered, to show that it is used", altered, ">= 9.9"},
		{"of another program", strings.Replace(altered, `"version":"`, `"version":"x`, 1), ">= 1.5"},
		{"cut", altered[:len(altered)/2], ">= 1.5"},
	} {
		rig.WriteFiles(t, cache, files{"modules.json": c.file})
		again := fetch(t, openIn(t, cfg, cache))
		equal(t, "revision with the file "+c.name, describe(again), describe(first))
		equal(t, "constraint with the file "+c.name, find(t, again, "s7").RequiredVersion[stack.Terraform], []string{c.want})
	}
}
