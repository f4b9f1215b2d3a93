package backups

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const victimDir = "DRIFTLESS_TEST_VICTIM"

func victimStore(t *testing.T, dir string) *Store {
	return open(t, filepath.Join(dir, "local"), Config{
		URL: "file://" + filepath.Join(dir, "second"), Encrypt: true, Keep: Keep{Last: 3},
		Recipients: []string{fixtureRecipient}, Identity: fixtureIdentity(t),
	})
}

// victim saves and prunes until it is killed, and prints each serial once it is saved.
func victim(t *testing.T, dir string) {
	s, path := victimStore(t, dir), filepath.Join(dir, "state")
	newest, _, err := s.Newest(db)
	rig.Check(t, err)
	for serial := int(newest.Serial) + 1; ; serial++ {
		rig.Check(t, os.WriteFile(path, []byte(stateText("one", serial, 2000)), 0o600))
		_, _, err := s.Save(stack.Snapshot{Stack: db, Sealed: serial%2 == 0}, path)
		rig.Check(t, err)
		fmt.Println(serial)
		prune(t, s)
	}
}

func TestAKillLeavesEarlierSnapshotsReadable(t *testing.T) {
	if dir := os.Getenv(victimDir); dir != "" {
		victim(t, dir)
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	rig.Check(t, os.Mkdir(filepath.Join(dir, "second"), 0o700))
	for range 25 {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{victimDir + "=" + dir}
		process := rig.Background(t, cmd)
		process.Await("a first snapshot", func() bool { return process.Log() != "" })
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond) // This picks the moment, and waits for nothing.
		process.Kill()

		printed := strings.Fields(process.Log())
		last, err := strconv.Atoi(printed[len(printed)-1])
		rig.Check(t, err)
		s := victimStore(t, dir)
		if result, err := s.Verify(t.Context(), nil); err != nil || len(result.Damaged) > 0 || result.Checked < min(last, 3) {
			t.Fatalf("after serial %d: %+v, %v", last, result, err)
		}
		listed, err := s.List(t.Context(), nil)
		if err != nil || int(listed[0].Serial) < last {
			t.Fatalf("serial %d was saved, and the newest is %d: %v", last, listed[0].Serial, err)
		}
		for i, l := range listed[:min(last, 3)] {
			wantState(t, s, l.Snapshot, stateText("one", int(listed[0].Serial)-i, 2000))
		}
	}
	longAgo := time.Now().Add(-2 * abandonedAfter)
	for _, path := range files(t, dir) {
		rig.Check(t, os.Chtimes(path, longAgo, longAgo))
	}
	prune(t, victimStore(t, dir))
	if left := append(files(t, filepath.Join(dir, "local", "stacks")), files(t, filepath.Join(dir, "second"))...); len(left) != 6 {
		t.Errorf("three snapshots in two places are kept as %v", left)
	}
}
