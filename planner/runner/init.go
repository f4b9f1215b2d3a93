package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"driftless/internal/digest"
	"driftless/internal/durable"
	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/planner/backend"
	"driftless/planner/providers"
	"driftless/planner/versions"
)

// setupRecord is what init came to, kept so that the next run can do without one. It is a cache:
// one that cannot be read costs an init.
type setupRecord struct {
	Format int `json:"format"`
	// Key digests all that init depends on.
	Key string `json:"key"`
	// LockFile is the lock file as init left it.
	LockFile string           `json:"lock_file"`
	Backend  backend.Resolved `json:"backend"`
	// Seed is where in the module a committed state would lie, if the state is a local file.
	Seed string `json:"seed"`
	codeFacts
}

func (s *session) setupPath() string { return filepath.Join(s.req.Home, "setup.json") }

func (s *session) forgetInit() error { return os.RemoveAll(s.setupPath()) }

// reinitialise starts over, without the files that were generated, and runs init.
func (s *session) reinitialise(ctx context.Context) error {
	if err := errors.Join(s.forgetInit(), s.loan.Return(), s.loan.Link(s.req.Checkout, s.req.Links)); err != nil {
		return err
	}
	return s.initialise(ctx)
}

// initialise generates the run's files, and runs init if what it depends on has changed.
func (s *session) initialise(ctx context.Context) error {
	if err := s.setSeedAside(); err != nil {
		return err
	}
	if s.setup, _ = durable.ReadJSON[setupRecord](s.setupPath()); s.setup.Format != Format {
		s.setup = setupRecord{Format: Format}
	}
	reread, err := s.readCode()
	if err != nil {
		return err
	}
	choice := backend.Choose(s.req.Spec.Backend, s.setup.Root.Backend, s.req.DefaultBackend, s.req.StateDir)
	if choice.Type == backend.Local && s.req.StateDir == "" {
		return errors.New("the state is a local file, which this runner cannot reach: give the stack a backend, " +
			"or the daemon a default_backend, and approve the move while the daemon uses its own runner")
	}
	warnings, err := s.generate(choice)
	if err != nil {
		return err
	}
	if err := s.checkLabels(ctx, choice); err != nil {
		return err
	}
	if key := s.initKey(choice); key != s.setup.Key || s.choiceChanged() || !s.initIntact() {
		reread, err = true, s.runInit(ctx, choice)
		s.setup.Key = key
	} else {
		err = s.writeLockFile(s.setup.LockFile)
	}
	if err == nil && reread {
		if err = s.readModules(); err == nil {
			err = durable.WriteJSON(s.setupPath(), s.setup)
		}
	}
	if err != nil {
		return err
	}
	s.describe(warnings)
	return errors.Join(s.seed(), s.unprotect())
}

// initIntact reports whether what the last init left is still there.
func (s *session) initIntact() bool {
	_, err := os.Lstat(s.backendRecord())
	return err == nil && providers.Intact(s.req.DataDir())
}

func (s *session) describe(warnings []string) {
	s.result.Setup = &Setup{
		Location:   s.setup.Backend.Location(s.req.Spec.Workspace, s.env),
		LocalState: s.setup.Backend.StateFile(s.req.Spec.Workspace),
		Sealed:     s.req.Engine.Engine == stack.Tofu && (s.setup.Root.Encrypted || s.env["TF_ENCRYPTION"] != ""),
		Declared:   s.setup.Declared,
		Warnings:   warnings,
	}
	if !s.lockCommitted() {
		s.result.Setup.Chosen = Choice{LockFile: s.setup.LockFile, Code: s.setup.InitDigest}
	}
}

func (s *session) initKey(choice backend.Choice) string {
	key := digest.Of(struct {
		Code, Files, Module, Workspace string
		StateDir                       string // It changes when the data directory moves, and init records paths.
		Engine                         versions.Binary
		Backend                        backend.Choice
		PluginDirs                     []string
	}{s.setup.InitDigest, s.setup.InitFiles, s.req.Spec.Module, s.req.Spec.Workspace, s.req.StateDir, s.req.Engine, choice, s.req.PluginDirs})
	if s.setup.Root.InitUsesVariables {
		key += s.inputsDigest()
	}
	return key
}

func (s *session) inputsDigest() string {
	return digest.Of(struct {
		Code      string
		Variables stack.Values
		Env       map[string]string
	}{s.req.Digest, s.req.Variables, s.req.Spec.Env})
}

func (s *session) backendRecord() string { return filepath.Join(s.req.DataDir(), "terraform.tfstate") }

func (s *session) runInit(ctx context.Context, choice backend.Choice) error {
	if err := s.forgetInit(); err != nil {
		return err
	}
	if s.req.Upgrade {
		if err := os.RemoveAll(filepath.Join(s.req.DataDir(), "modules")); err != nil {
			return err
		}
	}
	if err := s.withChosenProviders(func() error { return s.initEngine(ctx, choice) }); err != nil {
		return err
	}
	// Only now is a local backend's path known: it may come from a file or a variable.
	s.setup.Seed = s.setup.Backend.StateFile(s.req.Spec.Workspace)
	if choice.Override && s.req.Spec.Backend == nil && s.req.DefaultBackend == nil {
		s.setup.Seed = backend.Resolved{Type: backend.Local}.StateFile(s.req.Spec.Workspace)
	}
	if rehomed := s.setup.Backend.Rehome(s.req.StateDir); len(rehomed) > 0 {
		if err := s.initEngine(ctx, choice.With(rehomed)); err != nil {
			return err
		}
	}
	if s.req.Spec.Workspace == "" {
		return nil
	}
	err := s.engine.SelectWorkspace(ctx, s.req.Spec.Workspace, !s.req.Preview)
	if err != nil && s.req.Preview && s.engine.LacksWorkspace(ctx, s.req.Spec.Workspace) {
		return during(stack.ReasonNew, fmt.Errorf("the workspace %q does not exist yet, and a preview creates none", s.req.Spec.Workspace))
	}
	return err
}

func (s *session) initEngine(ctx context.Context, choice backend.Choice) error {
	started := time.Now()
	defer func() { s.result.Inits = append(s.result.Inits, time.Since(started)) }()
	s.log.Printf("init with %s %s", s.req.Engine.Engine, s.req.Engine.Version)
	files, err := s.backendFiles(choice)
	if err != nil {
		return err
	}
	git, err := s.gitEnv()
	if err != nil {
		return err
	}
	if err := s.preselectWorkspace(choice); err != nil {
		return err
	}
	store, err := providers.Open(s.req.ProviderDir)
	if err != nil {
		return err
	}
	if err := store.Install(ctx, providers.Init{
		ModuleDir: s.dir, DataDir: s.req.DataDir(), PluginDirs: s.req.PluginDirs, Env: s.env,
		Run: func(ctx context.Context, env map[string]string, pluginDirs []string) error {
			maps.Copy(git, env)
			return s.engine.Init(ctx, git, files, pluginDirs)
		},
	}); err != nil {
		return err
	}
	if s.setup.Backend, err = backend.Read(s.req.DataDir()); err != nil {
		return err
	}
	return os.Chmod(s.backendRecord(), 0o600) // It holds the backend's credentials.
}

// preselectWorkspace sets the workspace that init starts in. Most backends refuse one that does
// not exist yet; HCP Terraform's may have no default one, and would ask.
func (s *session) preselectWorkspace(choice backend.Choice) error {
	selected := filepath.Join(s.req.DataDir(), "environment")
	if s.req.Spec.Workspace != "" && backend.IsHCP(choice.Type) {
		return os.WriteFile(selected, []byte(s.req.Spec.Workspace), 0o600)
	}
	return os.RemoveAll(selected)
}

// backendFiles gives settings to init as files: as arguments they could be read by anyone, and
// could hold no nested block.
func (s *session) backendFiles(choice backend.Choice) ([]string, error) {
	var files []string
	for _, name := range s.req.Spec.BackendFiles {
		// An argument with "=" in it would be taken for a setting, so the path is kept plain.
		relative, err := filepath.Rel(s.dir, s.tree.Path(name))
		if err != nil {
			return nil, err
		}
		files = append(files, relative)
	}
	if len(choice.Attributes)+len(choice.Blocks) == 0 {
		return files, nil
	}
	settings, err := hclfile.RenderSettings(choice.Settings)
	if err != nil {
		return nil, fmt.Errorf("the backend's settings: %w", err)
	}
	const name = generated + ".tfbackend"
	return append(files, name), s.loan.Write(filepath.Join(s.dir, name), settings)
}

func (s *session) inModule(name string) string { return path.Join(s.req.Spec.Module, name) }
