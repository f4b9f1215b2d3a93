package backups

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const db stack.ID = "infra/prod/db"

const canary = "canary-s3cret"

func stateText(lineage string, serial, resources int) string {
	instances := make([]string, resources)
	for i := range instances {
		instances[i] = fmt.Sprintf(`{"index_key":%d,"attributes":{"password":%q}}`, i, canary)
	}
	return fmt.Sprintf(`{"version":4,"serial":%d,"lineage":%q,"resources":[{"mode":"managed","type":"t","name":"n","instances":[%s]}]}`,
		serial, lineage, strings.Join(instances, ","))
}

func stateFile(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "state")
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t testing.TB, dir string, cfg Config) *Store {
	t.Helper()
	s, err := Open(dir, cfg)
	rig.Check(t, err)
	return s
}

// encrypted is a configuration with a new key, whose second copy goes to url.
func encrypted(t testing.TB, url string) Config {
	key, err := age.GenerateX25519Identity()
	rig.Check(t, err)
	return Config{URL: url, Encrypt: true, Recipients: []string{key.Recipient().String()}, Identity: key.String()}
}

func withoutIdentity(cfg Config) Config {
	cfg.Identity = ""
	return cfg
}

func mustStore(t testing.TB, s *Store, meta stack.Snapshot, content string) stack.Snapshot {
	t.Helper()
	snap, stored, err := s.Save(meta, stateFile(t, content))
	if err != nil || !stored {
		t.Fatalf("stored: %t, %v", stored, err)
	}
	return snap
}

// save stores the stack's state with one resource at a serial.
func save(t testing.TB, s *Store, id stack.ID, serial int) stack.Snapshot {
	t.Helper()
	return mustStore(t, s, stack.Snapshot{Stack: id, Protected: []stack.Address{"t.n"}}, stateText("one", serial, 1))
}

func extract(t testing.TB, s *Store, snap stack.Snapshot) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	if _, err := s.Extract(t.Context(), snap.Stack, snap.ID, path); err != nil {
		if left := files(t, filepath.Dir(path)); len(left) > 0 {
			t.Errorf("a failed extraction left %v", left)
		}
		return "", err
	}
	return rig.ReadFile(t, path), nil
}

func wantState(t testing.TB, s *Store, snap stack.Snapshot, want string) {
	t.Helper()
	if got, err := extract(t, s, snap); err != nil || got != want {
		t.Errorf("%s holds %q, %v; want %q", snap.ID, got, err, want)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// wantCopies checks a stack's snapshots, newest first, each as its serial with L and R for its copies.
func wantCopies(t testing.TB, s *Store, id stack.ID, want string) {
	t.Helper()
	listed, err := s.List(t.Context(), []string{string(id)})
	rig.Check(t, err)
	var got []string
	for _, l := range listed {
		got = append(got, fmt.Sprint(l.Serial)+map[bool]string{true: "L"}[l.Local]+map[bool]string{true: "R"}[l.Remote])
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%s has the copies %v, want %s", id, got, want)
	}
}

func files(t testing.TB, dir string) []string {
	var all []string
	rig.Check(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			all = append(all, path)
		}
		return err
	}))
	return all
}

func localPath(s *Store, snap stack.Snapshot) string { return s.local.path(entryOf(snap)) }

func flip(t testing.TB, path string, at int) {
	content := []byte(rig.ReadFile(t, path))
	content[(at+len(content))%len(content)] ^= 0x10
	rig.Check(t, os.WriteFile(path, content, 0o600))
}

func prune(t testing.TB, s *Store) {
	t.Helper()
	_, err := s.Prune(t.Context())
	rig.Check(t, err)
}
