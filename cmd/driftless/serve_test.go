package main

import (
	"strings"
	"testing"
)

func TestNoRepositoryIsServedWhereCommandsWouldMissIt(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("DRIFTLESS_CONFIG", "demo.hcl")
	if _, err := new(app).servedConfig([]string{t.TempDir()}); err == nil || !strings.Contains(err.Error(), "unset $DRIFTLESS_CONFIG") {
		t.Errorf("got %v", err)
	}
}
