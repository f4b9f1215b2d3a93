package config

import (
	"os"
	"strings"
	"testing"
)

// This stays clear of Find, which would prefer a configuration that is installed on the machine.
func TestTheLastRepositoryIsRemembered(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if cfg, err := lastServed(); err != nil || len(cfg.Sources) != 0 {
		t.Fatalf("before any: %+v, %v", cfg, err)
	}
	for _, repo := range []string{"https://example.com/a", "https://example.com/b"} {
		if _, err := ForRepository(repo); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := lastServed()
	if err != nil || len(cfg.Sources) != 1 || cfg.Sources[0].URL != "https://example.com/b" || cfg.Sources[0].Name != "b" {
		t.Fatalf("got %+v, %v", cfg, err)
	}
	if err := os.WriteFile(servedPath(cfg), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := lastServed(); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer record: got %v", err)
	}
}
