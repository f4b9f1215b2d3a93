package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
)

// monorepo is a generated repository with a shared module for every 20 stacks, and 20 other files
// for each. Its stacks have no resources, so that the figures are the daemon's and not a provider's.
type monorepo struct {
	*rig.Repo
	commits int
}

func stackDir(i int) string { return fmt.Sprintf("teams/t%03d/s%05d", i/50, i) }

func newMonorepo(b *testing.B, stacks int) *monorepo {
	files := map[string]string{}
	for i := range stacks {
		module := fmt.Sprintf("modules/m%03d", i/20)
		files[module+"/main.tf"] = fmt.Sprintf("variable \"name\" {}\nlocals { module = %q }\n", module)
		files[stackDir(i)+"/driftless.hcl"] = ""
		files[stackDir(i)+"/main.tf"] = fmt.Sprintf("module \"shared\" {\n  source = \"../../../%s\"\n  name   = \"s%d\"\n}\n", module, i)
		for j := range 20 {
			files[fmt.Sprintf("services/g%03d/p%05d/file%02d.txt", i/50, i, j)] = strings.Repeat(fmt.Sprintln("file", j, "of", i), 20)
		}
	}
	repo := &monorepo{Repo: rig.NewRepo(b)}
	repo.commit(b, files)
	return repo
}

// commit writes straight to git's store: a work tree of this size would take longer than the benchmark.
func (m *monorepo) commit(b *testing.B, files map[string]string) {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata 6\nChange\n", time.Now().Unix())
	if m.commits++; m.commits > 1 {
		stream.WriteString("from refs/heads/main^0\n")
	}
	for path, content := range files {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	cmd := exec.Command("git", "-C", m.Dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	rig.Must(b, cmd)
}
