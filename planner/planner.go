// Package planner turns what git and the configuration say of one stack into requests for the
// runner, and gives the resulting plan its identity. Its sub-packages plan, judge and apply.
package planner

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"driftless/internal/digest"
	"driftless/internal/stack"
	"driftless/planner/runner"
	"driftless/planner/versions"
)

// Recipe is the code and inputs of one plan, less the credentials, which rotate. The last one that
// planned cleanly is stored, so its JSON only grows.
type Recipe struct {
	Spec   stack.Spec `json:"spec"`
	Commit string     `json:"commit"`
	// Digest names the archive of the input files.
	Digest string `json:"digest"`
	// Upstream holds the outputs of each dependency, by its name in the manifest.
	Upstream       map[string]stack.Values `json:"upstream,omitempty"`
	DefaultBackend *stack.Backend          `json:"default_backend,omitempty"`
	// Engine and Version are those that ran it, once one has.
	Engine  stack.Engine `json:"engine,omitempty"`
	Version string       `json:"version,omitempty"`
}

// Site is the machine's part of every request.
type Site struct {
	Layout
	EngineDirs, PluginDirs []string
	CLIConfig              string
	Accelerate             bool
	// Environ is the daemon's own environment. The engine gets all of it only if Inherit is set.
	Environ []string
	Inherit bool
}

// Request puts together what every operation on a stack needs.
func (s Site) Request(r Recipe, engine versions.Binary, creds stack.Credentials, variables stack.Values) runner.Request {
	id := r.Spec.ID
	req := runner.Request{
		Format: runner.Format, Handle: runner.Handle{Stack: id, Home: s.Home(id)},
		Spec: r.Spec, Commit: r.Commit, Archive: s.Archive(id, r.Digest), Digest: r.Digest,
		Engine: engine, PluginDirs: s.PluginDirs, ProviderDir: s.Providers(), SchemaDir: s.Schemas(), Accelerate: s.Accelerate,
		DefaultBackend: r.DefaultBackend, StateDir: s.State(id),
		Variables: variables, Files: creds.Files, Git: creds.Git, Secrets: slices.Collect(maps.Values(creds.Secrets)),
	}
	req.Env, req.SecretEnv = s.environment(r.Spec, creds)
	for name := range req.Env {
		_, inManifest := r.Spec.Env[name]
		if _, inCredentials := creds.Env[name]; !inManifest && !inCredentials {
			req.Inherited = append(req.Inherited, name)
		}
	}
	for _, backend := range []*stack.Backend{r.Spec.Backend, r.DefaultBackend} {
		if backend != nil {
			req.Secrets = append(req.Secrets, backend.Secrets()...)
		}
	}
	for _, dir := range s.EngineDirs {
		helpers, _ := filepath.Glob(filepath.Join(dir, "terraform-credentials-*")) // A folder named like a pattern has none.
		req.Helpers = append(req.Helpers, helpers...)
	}
	return req
}

// Inputs digests all that decides a plan but the cloud and the engine. How a plan is gated and
// when it is made are not among it, nor are credentials that rotate.
func Inputs(r Recipe, creds stack.Credentials, variables stack.Values) string {
	env := map[string]string{}
	for name, value := range creds.Env {
		if strings.HasPrefix(name, "TF_VAR_") || !stack.SecretEnv(name, value) {
			env[name] = value
		}
	}
	values := map[string]json.RawMessage{}
	for name, value := range variables {
		values[name] = value.JSON
	}
	spec := r.Spec
	return digest.Of(struct {
		Code, Module, Workspace             string
		Backend                             *stack.Backend
		Credentials, VarFiles, BackendFiles []string
		Hooks                               []stack.Hook
		Env, CredentialEnv                  map[string]string
		Variables                           map[string]json.RawMessage
	}{r.Digest, spec.Module, spec.Workspace, spec.Backend, spec.Credentials, spec.VarFiles, spec.BackendFiles, spec.Hooks, spec.Env, env, values})
}

// Basis is what a plan was made from.
type Basis struct {
	Inputs   string
	Location stack.Location
	State    stack.State
	Destroy  bool
	// MovedFrom is the stack whose state an approval would take.
	MovedFrom stack.ID
}

// Identify gives a plan the ID of its basis, addresses and actions. Values are left out, for a
// plan may hold a time or a short-lived token.
func Identify(plan *stack.Plan, basis Basis) stack.PlanID {
	changes := slices.Concat(plan.Changes, plan.Outputs)
	for i := range changes {
		changes[i].Attributes = nil
	}
	const length = 8
	return stack.PlanID(digest.Of(struct {
		Stack   stack.ID
		Basis   Basis
		Changes []stack.Change
	}{plan.Stack, basis, changes})[:length])
}
