package backups

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// testdata/v1 was written by the first release, and is never made again. Its keys guard nothing else.
const fixtureRecipient = "age1csnmta6vkhnrqplrfwuc6nusg6mj0kknxgcg9te0vxhl6mzmg9qqdtzea7"

func fixtureIdentity(t testing.TB) string { return rig.ReadFile(t, "testdata/v1/backup.key") }

func TestFormatOneStillOpens(t *testing.T) {
	dir := t.TempDir()
	rig.Check(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	for _, s := range []*Store{
		open(t, filepath.Join(dir, "local"), Config{}),
		open(t, t.TempDir(), Config{URL: "file://" + filepath.Join(dir, "bucket"), Identity: fixtureIdentity(t)}),
	} {
		for id, sealed := range map[stack.ID]bool{db: false, "infra/App:eu": true} {
			snap, _, err := s.Known(t.Context(), id)
			if err != nil || snap.Sealed != sealed || snap.Commit != "9f2c" || snap.Location != "s3 bucket=acme key=x" || len(snap.Protected) != 1 || snap.Serial != 7 {
				t.Errorf("%s: %+v, %v", id, snap, err)
			}
			wantState(t, s, snap, rig.ReadFile(t, "testdata/v1/terraform.tfstate"))
		}
	}
}

func shell(t *testing.T, dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + filepath.Dir(rig.Tool(t, "age")) + ":" + os.Getenv("PATH")}
	return rig.Must(t, cmd)
}

func TestTheManualsCommandsReadASnapshot(t *testing.T) {
	dir := t.TempDir()
	cfg := encrypted(t, "file://"+t.TempDir())
	s := open(t, t.TempDir(), cfg)
	snap := save(t, s, db, 1)
	rig.Check(t, s.Replicate(t.Context()))
	rig.WriteFiles(t, dir, map[string]string{
		"backup.key":          cfg.Identity,
		"SNAPSHOT.tar.gz":     rig.ReadFile(t, localPath(s, snap)),
		"SNAPSHOT.tar.gz.age": rig.ReadFile(t, files(t, strings.TrimPrefix(cfg.URL, "file://"))[0]),
	})
	commands := regexp.MustCompile(`(?m)^.* SNAPSHOT\.tar\.gz.*$`).FindAllString(rig.ReadFile(t, "../docs/formats.md"), -1)
	if len(commands) != 2 {
		t.Fatalf("the manual has the commands %q", commands)
	}
	for _, command := range commands {
		got := shell(t, dir, command+"\ncat terraform.tfstate")
		description := rig.Decode[header](t, shell(t, dir, "cat snapshot.json; rm snapshot.json terraform.tfstate"))
		if got != stateText("one", 1, 1) || description.Format != 1 || description.Checksum != snap.Checksum {
			t.Errorf("%s gives %q and %+v", command, got, description)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Config{})
	save(t, s, db, 1)
	snap := save(t, s, db, 2)
	shell(t, t.TempDir(), `echo '{"format": 2, "serial": "two"}' > snapshot.json; tar -czf '`+localPath(s, snap)+`' snapshot.json`)
	_, _, err := s.Newest(db)
	wantError(t, err, "newer driftless")
	rig.WriteFiles(t, dir, map[string]string{movesFile: `{"format": 2}`})
	_, err = Open(dir, Config{})
	wantError(t, err, "newer driftless")
}
