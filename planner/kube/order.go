package kube

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/backend"
	"driftless/planner/runner"
	"driftless/planner/versions"
)

const cliConfigVariable = "TF_CLI_CONFIG_FILE"

// newOrder takes out of a request what belongs to the daemon's machine. Above all, that is the
// daemon's own environment, and so its identity: a pod inherits from itself.
func newOrder(engines versions.Config, req runner.Request) (*order, error) {
	o := &order{Engines: engines}
	if path := req.Env[cliConfigVariable]; path != "" && slices.Contains(req.Inherited, cliConfigVariable) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read the engine's CLI configuration: %w", err)
		}
		o.CLIConfig = string(content)
	}
	req.Env = maps.Clone(req.Env)
	maps.DeleteFunc(req.Env, func(name, _ string) bool {
		return slices.Contains(req.Inherited, name) && !strings.HasSuffix(strings.ToUpper(name), "_PROXY")
	})
	// With no state directory, a local backend is refused. The accelerator gains nothing from a cold cache.
	req.Links, req.Checkout, req.StateDir, req.Seed, req.Accelerate = nil, "", "", false, false
	o.Request = req
	return o, nil
}

// rehome points the request's paths into the pod's directory.
func (o *order) rehome(dir string) {
	req, unsaved := &o.Request, readsUnsaved(o.Request)
	req.Home, req.ProviderDir, req.SchemaDir = podHandle(dir).Home, filepath.Join(dir, "providers"), filepath.Join(dir, "schemas")
	req.Archive, req.Log = req.Path(inputsFile), podLog(dir)
	o.Engines.CacheDir = filepath.Join(dir, "engines")
	if unsaved {
		req.Spec.Backend, req.StateDir = backend.File(req.Path(runner.UnsavedFile)), dir
	}
}

// equip finds the engine, at the very version that the daemon chose, and completes the environment.
func (o *order) equip(ctx context.Context) (err error) {
	req := &o.Request
	version := req.Engine.Version
	if req.Engine, err = versions.New(o.Engines).Find(ctx, req.Engine.Engine, []string{"= " + version}, version); err != nil {
		return fmt.Errorf("in the runner's image: %w", err)
	}
	o.inherit(os.Environ())
	if o.CLIConfig == "" {
		return nil
	}
	req.Env[cliConfigVariable] = filepath.Join(req.Home, "cli.tfrc")
	return durable.WriteFile(req.Env[cliConfigVariable], []byte(o.CLIConfig))
}

// inherit puts the pod's environment below the request's: what the image sets, and what the cluster
// injects. The Job's own variables are among those that CheckEnv refuses.
func (o *order) inherit(environ []string) {
	req, env := &o.Request, map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if _, given := req.Env[name]; given || name == "HOME" || stack.CheckEnv(name, value) != nil {
			continue
		}
		if env[name] = value; stack.InheritedSecret(name, value) {
			req.SecretEnv = append(req.SecretEnv, name)
		}
	}
	maps.Copy(env, req.Env)
	req.Env = env
}

func podHandle(dir string) runner.Handle { return runner.Handle{Home: filepath.Join(dir, "stack")} }

func podLog(dir string) string { return filepath.Join(dir, "log") }
