package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"driftless/daemon/config"
	"driftless/daemon/store"
	"driftless/internal/digest"
	"driftless/internal/stack"
	"driftless/planner"
	"driftless/sources"
	"driftless/sources/manifest"
)

// Target is what git says of a stack now. It is zero for a stack that git no longer asks for.
type Target struct {
	Source   *sources.Source
	Revision *sources.Revision
	Stack    sources.Stack
	// Upstream holds the outputs of each dependency, by its name in the manifest.
	Upstream map[string]stack.Values
}

// recipe is the target with the configuration's part filled in.
func (target Target) recipe(cfg *config.Config) (planner.Recipe, error) {
	if target.Revision == nil {
		return planner.Recipe{}, errors.New("git no longer asks for this stack, or has not been fetched yet")
	}
	if target.Stack.Err != nil {
		return planner.Recipe{}, target.Stack.Err
	}
	r := planner.Recipe{Spec: target.Stack.Spec, Commit: target.Revision.Commit, Digest: target.Stack.Digest, Upstream: target.Upstream}
	if cfg.DefaultBackend != nil {
		fallback, err := cfg.DefaultBackend.For(r.Spec.ID)
		if err != nil {
			return r, err
		}
		r.DefaultBackend = &fallback
	}
	return r, nil
}

// Wanted digests all that would make a run of the target end differently, the cloud aside.
func (target Target) Wanted(cfg *config.Config, presence store.Presence) string {
	if presence != store.Tracked {
		return string(presence)
	}
	recipe, err := target.recipe(cfg)
	var creds stack.Credentials
	var variables stack.Values
	if err == nil {
		creds, variables, err = resolve(cfg, recipe)
	}
	spec := target.Stack.Spec
	spec.Drift.Every, spec.Drift.Schedule = 0, "" // When a stack is checked changes no outcome.
	return digest.Of(struct {
		Inputs, Fault  string
		Spec           stack.Spec
		DefaultBackend *stack.Backend
		Policies       []stack.Policy
	}{planner.Inputs(recipe, creds, variables), fmt.Sprint(err), spec, recipe.DefaultBackend.WithoutSecrets(), cfg.Policies})
}

// resolve looks up a recipe's credentials as they are now, and evaluates its variables.
func resolve(cfg *config.Config, r planner.Recipe) (stack.Credentials, stack.Values, error) {
	creds, err := credentials(cfg, r.Spec)
	if err != nil {
		return creds, nil, err
	}
	variables, err := manifest.Resolve(r.Spec, r.Upstream, creds.Secrets)
	return creds, variables, err
}

// resolvable drops the variables that need an output which is not there. A state can be read and
// written without them, as it must be when every stack is being restored.
func resolvable(cfg *config.Config, r planner.Recipe) planner.Recipe {
	all := r.Spec.Variables
	kept := map[string]stack.Expression{}
	for name, expression := range all {
		r.Spec.Variables = map[string]stack.Expression{name: expression}
		if _, _, err := resolve(cfg, r); !isMissingOutput(err) {
			kept[name] = expression
		}
	}
	r.Spec.Variables = kept
	return r
}

func isMissingOutput(err error) bool {
	_, missing := errors.AsType[*manifest.MissingOutputError](err)
	return missing
}

// credentials merges the sets that a manifest names, the later over the earlier.
func credentials(cfg *config.Config, spec stack.Spec) (stack.Credentials, error) {
	all := stack.Credentials{Env: map[string]string{}, Files: map[string][]byte{}, Secrets: map[string]string{}, Git: map[string]stack.GitLogin{}}
	source := slices.IndexFunc(cfg.Sources, func(s config.Source) bool { return s.Name == spec.ID.Source() })
	for _, name := range spec.Credentials {
		if source < 0 || !slices.Contains(cfg.Sources[source].Credentials, name) {
			return all, fmt.Errorf("%s: source %q does not allow the credential set %q: add it to the source's credentials in the configuration",
				path.Join(spec.Dir, manifest.FileName), spec.ID.Source(), name)
		}
		set := cfg.Credentials[name]
		for name := range set.Env { // A file would beat it.
			delete(all.Files, name)
		}
		maps.Copy(all.Env, set.Env)
		maps.Copy(all.Files, set.Files)
		maps.Copy(all.Secrets, set.Secrets)
		maps.Copy(all.Git, set.Git)
		all.InheritEnv = append(all.InheritEnv, set.InheritEnv...)
	}
	return all, nil
}
