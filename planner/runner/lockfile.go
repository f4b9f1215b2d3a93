package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"driftless/internal/hclfile"
	"driftless/planner/providers"
)

func (s *session) lockCommitted() bool { return s.tree.IsInput(s.inModule(providers.LockFile)) }

// choiceChanged reports whether the request asks for other providers than the last init chose. A stack
// that takes over from another takes its choice too.
func (s *session) choiceChanged() bool {
	chosen := s.req.Chosen.LockFile
	return s.req.Upgrade || s.req.Op == OpPlan && !s.lockCommitted() && chosen != "" && chosen != s.setup.LockFile
}

// withChosenProviders calls init under the committed lock file, or else under the earlier choice
// of providers. Only a provider whose constraints no longer allow that choice is chosen anew.
func (s *session) withChosenProviders(init func() error) error {
	lock := s.setup.CommittedLock
	if !s.lockCommitted() && !s.req.Upgrade {
		lock = s.req.Chosen.LockFile
	}
	attempt := func() error {
		if err := s.writeLockFile(lock); err != nil {
			return err
		}
		return init()
	}
	err := attempt()
	if err != nil && !s.lockCommitted() && s.req.Chosen.Code != s.setup.InitDigest {
		if freed := withoutProvidersNamed(lock, err.Error()); freed != lock {
			lock = freed
			err = attempt()
		}
	}
	if err != nil {
		return err
	}
	written, err := os.ReadFile(filepath.Join(s.dir, providers.LockFile))
	if s.setup.LockFile = string(written); errors.Is(err, fs.ErrNotExist) { // The module uses no provider.
		return nil
	}
	return err
}

var providerAddress = regexp.MustCompile(`[\w.:-]+/[\w-]+/[\w-]+`)

func withoutProvidersNamed(lock, complaint string) string {
	file, diags := hclwrite.ParseConfig([]byte(lock), providers.LockFile, hcl.InitialPos)
	if diags.HasErrors() || !strings.Contains(complaint, "-upgrade") {
		return lock
	}
	// Whole words, for hashicorp/aws is a part of hashicorp/awscc.
	named := providerAddress.FindAllString(complaint, -1)
	for _, block := range file.Body().Blocks() {
		if labels := block.Labels(); len(labels) == 1 && slices.Contains(named, labels[0]) {
			file.Body().RemoveBlock(block)
		}
	}
	return string(file.Bytes())
}

// writeLockFile replaces the file, which may be a link to one that other modules share.
func (s *session) writeLockFile(content string) error {
	path := filepath.Join(s.dir, providers.LockFile)
	if err := os.RemoveAll(path); err != nil || content == "" {
		return err
	}
	return os.WriteFile(path, hclfile.Clean([]byte(content)), 0o600)
}
