package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"driftless/daemon/config"
)

func TestFindPrefersTheFlag(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DRIFTLESS_CONFIG", write(t, dir, "env.hcl", `data_dir = "/env"`))
	for flag, want := range map[string]string{"": "/env", write(t, dir, "flag.hcl", `data_dir = "/flag"`): "/flag"} {
		cfg, err := config.Find(flag)
		must(t, err)
		expect(t, want, cfg.DataDir)
	}
	if _, err := config.Find(filepath.Join(dir, "absent.hcl")); err == nil {
		t.Error("a file that was named and is missing is no error")
	}
}

func TestTheSocketIsFoundWithoutSecrets(t *testing.T) {
	socket, err := config.FindSocket(write(t, t.TempDir(), "c.hcl", "data_dir = \"/d\"\ntoken \"a\" { value = env(\"TEST_UNSET\") }"))
	must(t, err)
	expect(t, "/d/driftless.sock", socket)
}

func TestForRepository(t *testing.T) {
	state, dir := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	write(t, dir, "my infra/.git/HEAD", "")
	write(t, dir, "bare.git/HEAD", "")
	write(t, dir, "bare.git/objects/x", "")
	write(t, dir, "plain/main.tf", "")
	t.Chdir(filepath.Join(dir, "plain"))
	for repo, want := range map[string]string{
		"../my infra/":                          "my-infra DIR/my infra  {    }",
		"file://" + dir + "/bare.git":           "bare DIR/bare.git  {    }",
		".":                                     "plain  DIR/plain {    }",
		"git@example.com:acme/net.git":          "net git@example.com:acme/net.git  {    }",
		"https://me:HUSH@example.com/acme/app/": "app https://example.com/acme/app/  {me HUSH   }",
	} {
		cfg, err := config.ForRepository(repo)
		must(t, err)
		s := cfg.Sources[0]
		expect(t, strings.ReplaceAll(want, "DIR", dir), s.Name, s.URL, s.Dir, s.Login)
		expect(t, state+"/driftless true", cfg.DataDir, cfg.InheritEnv)
	}
	record, err := os.ReadFile(filepath.Join(state, "driftless", "served.json"))
	if err != nil || strings.Contains(string(record), "HUSH") {
		t.Errorf("the record is %s (%v)", record, err)
	}
	if _, err := config.ForRepository("absent"); err == nil {
		t.Error("a missing directory was accepted")
	}
}

func TestTwoRepositoriesOfOneNameShareNoState(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	first, second := filepath.Dir(write(t, dir, "a/infra/x", "")), filepath.Dir(write(t, dir, "b/infra/x", ""))
	serves := func(repo string, want bool) {
		t.Helper()
		if _, err := config.ForRepository(repo); (err == nil) != want {
			t.Errorf("%s: got %v", repo, err)
		}
	}
	serves(first, true)
	serves(first, true)
	serves(second, false)
	must(t, os.RemoveAll(first))
	serves(second, true)

	serves("https://example.com/acme/net", true)
	serves("git@example.com:acme/net.git", true)
	serves("https://example.com/other/net", false)
}

func TestASyntaxErrorHidesTheSocketOnlyIfItHidesDataDir(t *testing.T) {
	dir := t.TempDir()
	socket, err := config.FindSocket(write(t, dir, "config.hcl", "data_dir = \"/data\"\nfoo {"))
	expect(t, "/data/driftless.sock <nil>", socket, err)
	for _, content := range []string{"foo {\ndata_dir = \"/data\"", "data_dir = ", "data_dir = \"/da"} {
		if socket, err := config.FindSocket(write(t, dir, "config.hcl", content)); err == nil {
			t.Errorf("%s: got %s", content, socket)
		}
	}
}
