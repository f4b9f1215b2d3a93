package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"driftless/internal/durable"
	"driftless/internal/hclfile"
)

// setSeedAside removes a committed state from where init would offer to migrate it.
func (s *session) setSeedAside() error {
	for _, name := range s.tree.Inputs() {
		if name == s.inModule("terraform.tfstate") || strings.HasPrefix(name, s.inModule("terraform.tfstate.d")+"/") {
			if err := s.tree.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// seed starts a local state that does not exist yet from the one committed beside the module.
func (s *session) seed() error {
	local := s.result.Setup.LocalState
	if !s.ownsState() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(local), 0o700); err != nil {
		return err
	}
	name := s.inModule(filepath.ToSlash(s.setup.Seed))
	if info, err := os.Stat(local); !s.req.Seed || !s.tree.IsInput(name) || err == nil && info.Size() > 0 {
		return nil
	}
	content, err := s.tree.Input(s.req.Archive, name)
	if err != nil {
		return fmt.Errorf("read the committed state %s: %w", name, err)
	}
	s.log.Printf("start the state from the committed %s", name)
	return durable.WriteFile(local, hclfile.Clean(content))
}

// ownsState reports whether the state is a file in the daemon's own directory.
func (s *session) ownsState() bool {
	return s.req.StateDir != "" && strings.HasPrefix(s.result.Setup.LocalState, s.req.StateDir+string(filepath.Separator))
}

// hideState makes a local state private: the engine writes it readable by all.
func (s *session) hideState() error {
	if !s.ownsState() {
		return nil
	}
	for _, suffix := range []string{"", ".backup"} {
		if err := os.Chmod(s.result.Setup.LocalState+suffix, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
