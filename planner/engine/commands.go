package engine

import (
	"context"
	"io"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Init initialises the directory. It reconfigures the backend and never migrates state: that is
// for the gates to decide.
func (e *Engine) Init(ctx context.Context, extra Extra, backendFiles, pluginDirs []string) error {
	options := []tfexec.InitOption{tfexec.Reconfigure(true)}
	for _, file := range backendFiles {
		options = append(options, tfexec.BackendConfig(file))
	}
	for _, dir := range pluginDirs {
		options = append(options, tfexec.PluginDir(dir))
	}
	if err := e.version(ctx); err != nil {
		return err
	}
	return e.run(ctx, extra, e.log, func() error { return e.tf.Init(ctx, options...) })
}

// version has the library ask for the engine's version now, once, so that the answer does not
// end up in another command's output.
func (e *Engine) version(ctx context.Context) error {
	return e.run(ctx, nil, io.Discard, func() error {
		_, _, err := e.tf.Version(ctx, false)
		return err
	})
}

// SelectWorkspace switches to a workspace, making it if it is missing and create is set.
func (e *Engine) SelectWorkspace(ctx context.Context, name string, create bool) error {
	var extra Extra
	if create {
		extra = Extra{"TF_CLI_ARGS_workspace_select": "-or-create"}
	}
	return e.run(ctx, extra, e.log, func() error { return e.tf.WorkspaceSelect(ctx, name) })
}

// LacksWorkspace reports whether the backend lists its workspaces, and this is not among them.
func (e *Engine) LacksWorkspace(ctx context.Context, name string) bool {
	var names []string
	err := e.run(ctx, nil, e.log, func() (err error) {
		names, _, err = e.tf.WorkspaceList(ctx)
		return err
	})
	return err == nil && !slices.Contains(names, name)
}

// PlanOptions says what to plan, and where to save it.
type PlanOptions struct {
	File        string
	Parallelism int
	Destroy     bool
}

// Plan saves a plan, taking no lock, and reports whether it has changes.
func (e *Engine) Plan(ctx context.Context, extra Extra, o PlanOptions) (changes bool, report Report, err error) {
	options := []tfexec.PlanOption{tfexec.Out(o.File), tfexec.Lock(false), tfexec.Parallelism(o.Parallelism), tfexec.Destroy(o.Destroy)}
	events := report.follow(e.log, nil)
	err = e.run(ctx, asJSON("plan", extra), events, func() (err error) {
		changes, err = e.tf.Plan(ctx, options...)
		return err
	})
	events.Flush()
	return changes, report, report.explain(err)
}

// Show writes the JSON of a saved plan to out.
func (e *Engine) Show(ctx context.Context, extra Extra, file string, out io.Writer) error {
	return e.capture(ctx, extra, out, "show", "-json", "-no-color", file)
}

// Apply applies a saved plan, and passes each event to observe.
func (e *Engine) Apply(ctx context.Context, file string, parallelism int, observe func(Event)) error {
	if file == "" {
		panic("engine: an apply without a saved plan would plan afresh and approve itself")
	}
	var report Report
	events := report.follow(e.log, observe)
	err := e.run(ctx, asJSON("apply", nil), events, func() error {
		return e.tf.Apply(ctx, tfexec.DirOrPlan(file), tfexec.Parallelism(parallelism))
	})
	events.Flush()
	return report.explain(err)
}

// Pull writes the backend's state to out, in plain.
func (e *Engine) Pull(ctx context.Context, extra Extra, out io.Writer) error {
	return e.capture(ctx, extra, out, "state", "pull", "-no-color")
}

// Push writes a state to the backend, under its lock. Unless forced, the engine refuses one of
// another lineage or a lower serial.
func (e *Engine) Push(ctx context.Context, file string, force bool) error {
	return e.run(ctx, withArgument("state_push", "-no-color", nil), e.log, func() error { return e.tf.StatePush(ctx, file, tfexec.Lock(true), tfexec.Force(force)) })
}

// TryLock takes the state's lock and gives it back. No command does only that, so it untaints a
// resource that is not there.
func (e *Engine) TryLock(ctx context.Context) error {
	return e.run(ctx, nil, io.Discard, func() error {
		return e.tf.Untaint(ctx, "driftless_lock.probe", tfexec.AllowMissing(true), tfexec.Lock(true))
	})
}

// Unlock releases the lock with the given ID.
func (e *Engine) Unlock(ctx context.Context, id string) error {
	return e.run(ctx, nil, e.log, func() error { return e.tf.ForceUnlock(ctx, id) })
}
