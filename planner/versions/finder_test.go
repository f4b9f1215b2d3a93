package versions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/versions"
)

// script stands in for an engine's version that is not installed. It counts its calls beside itself.
func script(version string) string {
	return fmt.Sprintf("#!/bin/sh\necho >> calls\necho '{\"terraform_version\": %q}'\n", version)
}

func TestRealEnginesAreChosenByConstraint(t *testing.T) {
	finder := versions.New(versions.Config{Dirs: []string{rig.EngineDir(t), rig.OldestEngineDir(t)}})
	for engine, older := range map[stack.Engine]string{stack.Tofu: "< 1.10", stack.Terraform: "< 1.11"} {
		first, err := finder.Find(t.Context(), engine, nil, "")
		rig.Check(t, err)
		oldest, err := finder.Find(t.Context(), engine, []string{">= 1", older}, first.Version)
		rig.Check(t, err)
		if oldest.Version == first.Version || filepath.Dir(oldest.Path) != rig.OldestEngineDir(t) || oldest.Engine != engine {
			t.Errorf("got %v, then %v", first, oldest)
		}
	}
}

func TestChoosing(t *testing.T) {
	dir, onPath := t.TempDir(), t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{
		"1.9.0/tofu": script("1.9.0"), "1.10.2/tofu": script("1.10.2"), "old/tofu": script("1.5.0"),
		"broken/tofu": "#!/bin/sh\nexit 1\n", "next/tofu": script("1.12.0-rc1"),
	})
	rig.WriteFiles(t, onPath, map[string]string{"tofu": script("1.11.0")})
	t.Setenv("PATH", onPath)
	finder := versions.New(versions.Config{Dirs: []string{dir, filepath.Join(dir, "missing")}})
	for _, test := range []struct{ constraint, prefer, want, err string }{
		{want: "1.10.2"},
		{prefer: "1.11.0", want: "1.11.0"},
		{prefer: "1.8.0", want: "1.10.2"},
		{constraint: "~> 1.9.0", prefer: "1.11.0", want: "1.9.0"},
		{constraint: ">= 1.12", want: "1.12.0-rc1"},
		{constraint: "1.12.0-rc1", want: "1.12.0-rc1"},
		{constraint: "\ufeff# pinned\r\nv1.9.0 \r\n", want: "1.9.0"},
		{constraint: "latest-allowed\n", want: "1.10.2"},
		{constraint: `latest:^1\.11`, want: "1.11.0"},
		{constraint: "1.5.0", err: "driftless needs 1.6.0 or later"},
		{constraint: "~> 2.0", err: "tofu ~> 2.0 is not installed (found 1.10.2 at "},
		{constraint: "newest", err: `"newest" is not a version constraint`},
	} {
		got, err := finder.Find(t.Context(), stack.Tofu, []string{test.constraint}, test.prefer)
		if got.Version != test.want || (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
			t.Errorf("%+v: got %q, %v", test, got.Version, err)
		}
	}
}

func TestABinaryIsAskedOnceUntilItChanges(t *testing.T) {
	dir := t.TempDir()
	finder := versions.New(versions.Config{Dirs: []string{dir}})
	for i, version := range []string{"1.9.0", "1.10.0"} {
		rig.WriteFiles(t, dir, map[string]string{"tofu": script(version)})
		for range 3 {
			got, err := finder.Find(t.Context(), stack.Tofu, nil, "")
			if calls := len(rig.ReadFile(t, filepath.Join(dir, "calls"))); err != nil || got.Version != version || calls != i+1 {
				t.Fatalf("got %v, %v after %d calls", got, err, calls)
			}
		}
	}
}

func TestDefault(t *testing.T) {
	t.Setenv("PATH", "")
	dir := rig.EngineDir(t)
	finder := versions.New(versions.Config{Dirs: []string{dir}})
	for _, want := range rig.Engines() {
		if got, err := finder.Default(); got != want || err != nil {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
		rig.Check(t, os.Remove(filepath.Join(dir, string(want))))
	}
	if got, err := finder.Default(); err == nil {
		t.Errorf("got %q with nothing installed", got)
	}
	if got, _ := versions.New(versions.Config{Download: true, CacheDir: dir}).Default(); got != stack.Tofu {
		t.Errorf("got %q where one may be downloaded", got)
	}
}
