package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"driftless/internal/rig"
)

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob(filepath.Join(rig.Root(t), "docs", "*.md"))
	rig.Check(t, err)
	return append(pages, filepath.Join(rig.Root(t), "README.md"))
}

func codeBlocks(text, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`[^\w \n#-]`)
	readme := rig.ReadFile(t, filepath.Join(rig.Root(t), "README.md"))
	for _, page := range manualPages(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(readme, "(docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(rig.ReadFile(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if !rig.Exists(target) {
				t.Errorf("%s links to %s", page, match[0])
			} else if match[2] != "" {
				headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(rig.ReadFile(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "#-"+match[2]+"\n") {
					t.Errorf("%s links to the missing heading %s", page, match[0])
				}
			}
		}
	}
}

func TestGettingStartedWorksAsPrinted(t *testing.T) {
	t.Parallel()
	steps := codeBlocks(rig.ReadFile(t, filepath.Join(rig.Root(t), "docs", "getting-started.md")), "sh")
	dir, bin := t.TempDir(), t.TempDir()
	// A test has no terminal to be asked at, so the plan is named for it.
	rig.WriteFiles(t, bin, files{"driftless": "#!/bin/sh\n" + `test "$1" = approve && set -- "$@" --plan "$("$REAL" plan "$2" --json | sed -n 's/^  "id": "\(.*\)",/\1/p')"
exec "$REAL" "$@"`})
	env := append(rig.Env(t), "REAL="+rig.Binary(t), "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", `PATH="$0:$PATH"; `+script, bin)
		cmd.Dir, cmd.Env = dir, env
		return cmd
	}
	rig.Must(t, shell(steps[0]))
	dir = filepath.Join(dir, "infra")
	daemon := rig.Background(t, shell("exec "+steps[1]))
	daemon.Await("the first plan", func() bool { return strings.Contains(daemon.Log(), `"reason":"new"`) })
	mentions(t, rig.Must(t, shell(steps[2])), "needs_approval", "greeting", "hello")
	mentions(t, rig.Must(t, shell(steps[3]+"driftless outputs infra/hello")), "applied", "goodbye")
}
