package reconcile

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"driftless/daemon/store"
	"driftless/internal/digest"
	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner"
	"driftless/planner/gate"
	"driftless/planner/runner"
)

// goal is a recipe made ready to run.
type goal struct {
	intent gate.Intent
	recipe planner.Recipe
	req    runner.Request
	// inputs digests all that decides its plan but the cloud.
	inputs string
}

// chooseGoal decides what this run plans: git's code, or the destroy of what the last good code made.
func (t *Turn) chooseGoal(ctx context.Context) (*goal, error) {
	if t.Tracking.Presence == store.Removed {
		return t.departure(ctx)
	}
	if t.Ledger.Destroying != "" {
		return t.lastGood(ctx, gate.Destroy)
	}
	recipe, err := t.Target.recipe(t.Config)
	if err != nil {
		t.Ledger.Inputs = ""
		return nil, failed(stack.ReasonManifest, "%v", err)
	}
	g, err := t.current(ctx, recipe)
	if err != nil {
		t.Ledger.Inputs = ""
	} else {
		t.Ledger.Inputs = g.inputs
	}
	// A stack that is in sync with its own inputs can be checked whatever its upstream waits for.
	if t.Ledger.Inputs == "" || t.Ledger.Inputs != t.Ledger.Settled {
		if obstacle := t.Fleet.Obstacle(t.ID); obstacle != "" {
			return nil, halted(stack.Waiting, stack.ReasonDependency, "%s", obstacle)
		}
	}
	return g, err
}

// current makes a goal of the target's recipe.
func (t *Turn) current(ctx context.Context, recipe planner.Recipe) (*goal, error) {
	g, err := t.withEngine(ctx, recipe)
	if err != nil {
		return nil, err
	}
	if err := t.keepCode(g.req); err != nil {
		return nil, failed(stack.ReasonInit, "copy the stack's files: %v", err)
	}
	return g, nil
}

// withEngine prepares the target's recipe for the engine that it asks for, or else has run on before.
func (t *Turn) withEngine(ctx context.Context, recipe planner.Recipe) (*goal, error) {
	found := t.Target.Stack
	recipe.Engine, recipe.Version = cmp.Or(found.Spec.Engine, t.Ledger.Engine, t.Config.Engine.Default), t.Ledger.Version
	if recipe.Engine == "" {
		var err error
		if recipe.Engine, err = t.Engines.Default(); err != nil {
			return nil, failed(stack.ReasonInit, "%v", err)
		}
	}
	var asked versionAsked
	asked.add("the module's required_version", found.RequiredVersion[recipe.Engine]...)
	if found.Spec.Version != "" {
		asked.add("the manifest's version", found.Spec.Version)
	} else if pinned := found.VersionFiles[recipe.Engine]; pinned != "" {
		asked.add("a version file", pinned)
	}
	g, err := t.prepare(ctx, recipe, asked)
	if err != nil {
		return nil, err
	}
	g.req.Links = t.Target.Revision.Links(found)
	return g, nil
}

// lastGood makes a goal of the last recipe that planned cleanly.
func (t *Turn) lastGood(ctx context.Context, intent gate.Intent) (*goal, error) {
	if t.Ledger.Good == nil {
		return nil, failed(stack.ReasonManifest, "no code of %s has ever planned cleanly, so its state cannot be reached", t.ID)
	}
	recipe := *t.Ledger.Good
	// The default backend's credentials may have been rotated since.
	if t.Config.DefaultBackend != nil {
		if now, err := t.Config.DefaultBackend.For(t.ID); err == nil && digest.Of(now.WithoutSecrets()) == digest.Of(recipe.DefaultBackend.WithoutSecrets()) {
			recipe.DefaultBackend = &now
		}
	}
	g, err := t.prepare(ctx, recipe, versionAsked{})
	if err != nil {
		return nil, err
	}
	g.intent, g.req.Destroy = intent, intent != gate.Reconcile
	g.req.Links, _ = durable.ReadJSON[[]string](linksFile(g.req.Archive)) // Without them, the inputs are still whole.
	return g, nil
}

// versionAsked holds the constraints on the engine's version, and where they stand.
type versionAsked struct{ constraints, origins []string }

func (v *versionAsked) add(origin string, constraints ...string) {
	if len(constraints) > 0 {
		v.constraints, v.origins = append(v.constraints, constraints...), append(v.origins, origin)
	}
}

func (t *Turn) prepare(ctx context.Context, recipe planner.Recipe, asked versionAsked) (*goal, error) {
	creds, variables, err := resolve(t.Config, recipe)
	if err != nil {
		return nil, failed(stack.ReasonManifest, "%v", err)
	}
	engine, err := t.Engines.Find(ctx, recipe.Engine, asked.constraints, recipe.Version)
	if err != nil && len(asked.origins) > 0 {
		return nil, failed(stack.ReasonInit, "going by %s, %v", strings.Join(asked.origins, " and "), err)
	} else if err != nil {
		return nil, failed(stack.ReasonInit, "%v", err)
	}
	recipe.Version = engine.Version
	req := t.Site.Request(recipe, engine, creds, variables)
	if source := t.Target.Source; source != nil {
		logins, err := source.Logins(ctx)
		if err != nil { // Only an init that fetches a private module will miss them.
			t.logf("no login for the source's own host: %v", err)
		}
		req.Git = map[string]stack.GitLogin{}
		maps.Copy(req.Git, logins)
		maps.Copy(req.Git, creds.Git)
		req.Checkout = source.Checkout()
	}
	req.Run, req.Log = t.Run.ID, t.logPath()
	req.Chosen, req.Unprotect, req.StateTypes = t.Ledger.Chosen, t.Ledger.Memory.Lifted, resourceTypes(t.Ledger.Blocks)
	inputs := planner.Inputs(recipe, creds, variables) + " " + string(engine.Engine) + " " + engine.Version
	return &goal{recipe: recipe, req: req, inputs: inputs}, nil
}

func resourceTypes(blocks []stack.Address) []string {
	var types []string
	for _, block := range blocks {
		if names := strings.Split(string(block), "."); len(names) >= 2 {
			types = append(types, names[len(names)-2])
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func linksFile(archive string) string { return archive + ".links" }

// keepCode gives the stack its own copy of the target's files, which outlasts a force-push, and
// removes every other copy but the last good one.
func (t *Turn) keepCode(req runner.Request) error {
	if _, err := os.Stat(req.Archive); err == nil {
		return nil
	}
	kept, _ := os.ReadDir(filepath.Dir(req.Archive)) // There is none before the first.
	for _, file := range kept {
		if good := t.Ledger.Good; good == nil || !strings.HasPrefix(file.Name(), good.Digest) {
			if err := os.Remove(filepath.Join(filepath.Dir(req.Archive), file.Name())); err != nil {
				return err
			}
		}
	}
	if err := durable.WriteJSON(linksFile(req.Archive), req.Links); err != nil {
		return err
	}
	return durable.Write(req.Archive, func(w io.Writer) error { return t.Target.Revision.WriteInputs(t.Target.Stack, w) })
}
