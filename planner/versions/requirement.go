package versions

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"driftless/internal/stack"
)

// requirement is everything that a version must meet.
type requirement struct {
	engine      stack.Engine
	oldest      *version.Version
	constraints version.Constraints
	patterns    []*regexp.Regexp
	written     []string
}

func parseRequirement(engine stack.Engine, constraints []string) (requirement, error) {
	if engine.Oldest() == "" {
		return requirement{}, fmt.Errorf("unknown engine %q; use %q or %q", engine, stack.Tofu, stack.Terraform)
	}
	want := requirement{engine: engine, oldest: version.Must(version.NewVersion(engine.Oldest()))}
	for _, text := range constraints {
		if err := want.add(withoutComments(text)); err != nil {
			return want, fmt.Errorf("%q is not a version constraint; write one such as \"1.11.5\" or \"~> 1.11\"", strings.TrimSpace(text))
		}
	}
	return want, nil
}

// withoutComments leaves what a version file says, however its editor saved it.
func withoutComments(text string) string {
	var kept []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		kept = append(kept, strings.Fields(line)...)
	}
	return strings.Join(kept, " ")
}

func (r *requirement) add(text string) error {
	// These words of tfenv and tenv leave the choice to the module's own constraints.
	if slices.Contains([]string{"", "latest", "latest-stable", "latest-allowed", "min-required"}, text) {
		return nil
	}
	r.written = append(r.written, text)
	if expr, ok := strings.CutPrefix(text, "latest:"); ok {
		pattern, err := regexp.Compile(expr)
		r.patterns = append(r.patterns, pattern)
		return err
	}
	parsed, err := version.NewConstraint(text)
	r.constraints = append(r.constraints, parsed...)
	return err
}

// allows judges a binary at hand. Like the engines, it takes a pre-release for its release.
func (r requirement) allows(v *version.Version) bool {
	for _, constraint := range r.constraints {
		if !constraint.Check(v) && !constraint.Check(v.Core()) {
			return false
		}
	}
	for _, pattern := range r.patterns {
		if !pattern.MatchString(v.String()) {
			return false
		}
	}
	return !v.Core().LessThan(r.oldest)
}

// newest picks the release to download. A pre-release must be asked for by name.
func (r requirement) newest(releases []*version.Version) (*version.Version, error) {
	fitting := slices.DeleteFunc(slices.Clone(releases), func(v *version.Version) bool {
		named := slices.ContainsFunc(r.constraints, (*version.Constraint).Prerelease)
		return !r.allows(v) || v.Prerelease() != "" && !named
	})
	if len(fitting) == 0 {
		return nil, fmt.Errorf("no release from %s on, the oldest that driftless can run, fits", r.oldest)
	}
	return slices.MaxFunc(fitting, (*version.Version).Compare), nil
}

// String is the engine with its constraints.
func (r requirement) String() string {
	return strings.TrimSpace(string(r.engine) + " " + strings.Join(r.written, ", "))
}
