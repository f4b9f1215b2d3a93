package tree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
)

// The operating system says where a path leads, and that no symlink of a checkout leads out of it.
func FuzzSymlinks(f *testing.F) {
	for _, seed := range [][3]string{{"..", "d/up/..", "top"}, {"../d", "d/up/file", "top"}, {"up", "top", "d/up"}, {"../..", "/", "d/up/x"}} {
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, up, top, name string) {
		base, err := filepath.EvalSymlinks(t.TempDir())
		rig.Check(t, err)
		disk := filepath.Join(base, "disk")
		rig.WriteFiles(t, disk, map[string]string{"d/file": ""})
		if os.Symlink(up, disk+"/d/up") != nil || os.Symlink(top, disk+"/top") != nil {
			return
		}
		root, err := Scan(disk, nil)
		rig.Check(t, err)
		if node, _, err := root.Resolve(name); err == nil {
			if got, err := filepath.EvalSymlinks(disk + "/" + name); err == nil && got != filepath.Join(disk, node.Path) {
				t.Errorf("resolved to %s, and it is %s", node.Path, strings.TrimPrefix(got, disk))
			}
		}
		checkout := Checkout{Dir: filepath.Join(base, "checkout")}
		rig.Check(t, checkout.Update(root))
		for _, link := range []string{"d/up", "top"} {
			if got, err := filepath.EvalSymlinks(filepath.Join(checkout.Dir, link)); err == nil && !Within(got, checkout.Dir) {
				t.Errorf("%s leads to %s", link, got)
			}
		}
	})
}
