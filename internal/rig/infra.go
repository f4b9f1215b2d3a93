package rig

import (
	"cmp"
	"fmt"
	"testing"

	"driftless/internal/stack"
)

// AutoFirstApply is a Source for an Infra whose new stacks need no approval.
const AutoFirstApply = "defaults { first_apply = \"auto\" }\n"

// Infra is the common configuration: one source, named "infra", that tracks a Repo.
//
//	d := rig.Infra{Repo: repo, Engine: engine, Source: rig.AutoFirstApply}.Start(t)
type Infra struct {
	Repo *Repo
	// Engine is the default engine; tofu if empty.
	Engine stack.Engine
	// EngineSettings and Source are HCL inside the engine and source blocks; Config is HCL beside them.
	EngineSettings, Source, Config string
}

// HCL is the configuration, for NewDaemon or Reconfigure.
func (i Infra) HCL(t testing.TB) string {
	t.Helper()
	settings := fmt.Sprintf("default = %q\n%s", cmp.Or(i.Engine, stack.Tofu), i.EngineSettings)
	return fmt.Sprintf("%s\nsource \"infra\" {\nurl = %q\n%s\n}\n%s\n", engineBlock(t, settings), i.Repo.Dir, i.Source, i.Config)
}

// Daemon returns a daemon that is not started, and so serves each command itself.
func (i Infra) Daemon(t testing.TB) *Daemon {
	t.Helper()
	return NewDaemon(t, i.HCL(t))
}

// Start returns a daemon that is ready.
func (i Infra) Start(t testing.TB) *Daemon {
	t.Helper()
	return i.Daemon(t).Start()
}
