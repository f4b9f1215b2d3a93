package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"driftless/internal/redact"
	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/engine"
)

func TestOnlyTheDeadApplysOwnLockIsClaimed(t *testing.T) {
	h := Handle{Run: "this", Home: t.TempDir()}
	if Lost(h).Apply != nil {
		t.Fatal("an apply with no journal is taken to have begun")
	}
	j, err := beginJournal(h, strings.ToUpper)
	rig.Check(t, err)
	own := stack.Lock{Who: j.progress.Claim.Who, Operation: "OperationTypeApply", Created: time.Now()}
	j.observe(rig.Decode[engine.Event](t, `{"type": "apply_complete", "hook": {"resource": {"addr": "a.b"}, "action": "create", "id_value": "id"}}`))
	_, err = j.file.WriteString(`{"addr`)
	rig.Check(t, err)

	progress := Lost(h).Apply
	if !progress.Unwatched || progress.Creating["a.b"] != "ID" || !progress.Claim.Covers(own) {
		t.Fatalf("the journal tells %+v", progress)
	}
	for _, change := range []func(*stack.Lock){
		func(l *stack.Lock) { l.Who = "someone@elsewhere" },
		func(l *stack.Lock) { l.Operation = "state-mv" },
		func(l *stack.Lock) { l.Created = l.Created.Add(-time.Second) },
		func(l *stack.Lock) { l.Created = progress.Claim.Until.Add(time.Millisecond) },
	} {
		other := own
		if change(&other); progress.Claim.Covers(other) {
			t.Errorf("%+v is claimed", other)
		}
	}
	if h.Run = "another"; Lost(h).Apply != nil {
		t.Error("an earlier run's journal is taken for this one's")
	}
}

func TestLogIsBounded(t *testing.T) {
	path := t.TempDir() + "/log"
	for range 2 {
		log := OpenLog(path, &redact.Redactor{})
		for range 3000 {
			log.Printf("%s", strings.Repeat("x", 1000))
		}
		log.Close()
	}
	content, err := os.ReadFile(path)
	if err != nil || len(content) > MaxLog+200 || strings.Count(string(content), "reached its limit") != 1 {
		t.Fatalf("the log has %d bytes, ending %q: %v", len(content), content[len(content)-100:], err)
	}
}

// FuzzJournal checks that whatever a crash or a pod leaves, an apply that began is never forgotten.
func FuzzJournal(f *testing.F) {
	const first = `{"run": "7", "who": "me@here", "time": "2020-01-01T00:00:00Z"}` + "\n"
	f.Add("")
	f.Add(first + `{"time": "2020-01-01T00:00:01Z", "address": "a.b"}` + "\n" + `{"address": "a.b", "id": "x"}` + "\n\x00\x00")
	h := Handle{Run: "7", Home: f.TempDir()}
	rig.Check(f, os.Mkdir(filepath.Dir(h.Path(JournalFile)), 0o700))
	f.Fuzz(func(t *testing.T, rest string) {
		for _, journal := range []string{rest, first + rest} {
			rig.Check(t, os.WriteFile(h.Path(JournalFile), []byte(journal), 0o600))
			result := Lost(h)
			if _, err := json.Marshal(result); err != nil || result.Failure == nil {
				t.Fatalf("the result is %+v: %v", result, err)
			}
			if journal != rest && (result.Apply == nil || !result.Apply.Unwatched || result.Apply.Done) {
				t.Fatalf("the journal tells %+v", result.Apply)
			}
		}
	})
}
