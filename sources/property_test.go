package sources

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"driftless/internal/rig"
	"driftless/sources/inputs"
)

// edit makes one random change, among few enough names that changes meet.
func edit(t *testing.T, random *rand.Rand, root string) (name string) {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	place := func() string { return path.Join(pick("a", "b", "c"), pick("", "", "a", "b")) }
	dir := place()
	relative := func(to string) string {
		way, _ := filepath.Rel(dir, to)
		return "./" + way
	}
	name, content := path.Join(dir, pick("x.txt", "main.tf", ".terraform-version")), fmt.Sprint("# ", random.Int())
	switch random.IntN(12) {
	case 0:
		name = pick(name, name, dir, path.Join(dir, "driftless.hcl"))
		_ = os.RemoveAll(filepath.Join(root, name)) // A file may be where a directory is looked for.
		return name
	case 1, 2, 3:
		name, content = path.Join(dir, "driftless.hcl"), pick("", "", "{", "stack \"x\" {}\nstack \"y\" {}",
			fmt.Sprintf("watch = [%q]", relative(place())+pick("/*.txt", "/**", "/**/x.txt")),
			fmt.Sprintf("module = %q", relative(place())), fmt.Sprintf("var_files = [%q]", relative(place())+"/x.txt"),
			fmt.Sprintf("dependency \"d\" { path = %q }", relative(place())))
	case 4, 5:
		name, content = path.Join(dir, "main.tf"), call(relative(place()))
	case 6:
		name, content = path.Join(dir, "main.tf"), local(fmt.Sprintf("%q", relative(place())+pick("", "/x.txt")))
	case 7:
		name, content = path.Join(dir, pick("main.tf", "a", "x.txt")), "-> "+relative(place())+pick("", "/main.tf", "/x.txt")
	}
	for above := dir; above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(filepath.Join(root, above)); err == nil && !info.IsDir() {
			return ""
		}
	}
	write(t, root, files{name: content})
	return name
}

func describe(r *Revision) (lines []string) {
	for _, s := range r.Stacks {
		lines = append(lines, fmt.Sprintln(s.Spec.ID, s.Digest, s.VersionFiles, s.inputs.Err, r.Inputs(s), r.Links(s)))
	}
	return append(lines, fmt.Sprint(r.Broken))
}

func TestARevisionBuiltOnTheLastEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		random, root := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		source := open(t, Config{Dir: root})
		before := fetch(t, source)
		contents := map[string]string{}
		for step := range 100 {
			name := edit(t, random, root)
			after := fetch(t, source)
			fresh, err := reader{source.tracked.reader.cfg, inputs.NewFinder()}.read(after.root, nil, noRemotes)
			rig.Check(t, err)
			where := fmt.Sprintf("seed %d, step %d, after %s: ", seed, step, name)
			equal(t, where+"revision", describe(after), describe(fresh))
			equal(t, where+"checkout", onDisk(t, source.Checkout()), onDisk(t, root))
			for _, s := range after.Stacks {
				// One digest never stands for two sets of files.
				held := archived(t, after, string(s.Spec.ID[len("infra/"):]))
				maps.DeleteFunc(held, func(name, _ string) bool { return path.Base(name) == "driftless.hcl" })
				if earlier, seen := contents[s.Digest]; seen {
					equal(t, where+"files of one digest", fmt.Sprint(held), earlier)
				}
				contents[s.Digest] = fmt.Sprint(held)
			}
			if path.Ext(name) == ".txt" && len(before.Stacks) == len(after.Stacks) {
				for _, id := range changed(before, after) {
					if !slices.Contains(before.Affected([]string{name}), id) {
						t.Errorf("%s%s changed, and Affected did not say so", where, id)
					}
				}
			}
			if before = after; t.Failed() {
				return
			}
		}
	}
}
