package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"driftless/planner/backend"
)

// advise adds to a failure what the engine cannot know: how that is mended under driftless.
func (s *session) advise(err error) error {
	secret := slices.DeleteFunc(slices.Sorted(maps.Keys(s.req.Variables)), func(name string) bool { return !s.req.Variables[name].Sensitive })
	var advice string
	switch text := err.Error(); {
	case strings.Contains(text, "No value for required variable"):
		advice = "under driftless, set it in the manifest's variables or var_files"
	case strings.Contains(text, "Output refers to sensitive values") && len(secret) > 0:
		advice = fmt.Sprintf("driftless makes a variable sensitive if it is fed a secret or a sensitive output, here %s: "+
			"give the output sensitive = true", strings.Join(secret, ", "))
	case strings.Contains(strings.ToLower(text), "credential") && len(s.req.Spec.Credentials) == 0:
		advice = "the stack names no credential set: add one to credentials, in its manifest or in its source's defaults"
	case backend.IsHCP(s.setup.Backend.Type) && s.result.Setup != nil:
		advice = "HCP Terraform works only as a store for state: check that the workspace's execution mode is local"
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", err, advice)
}
