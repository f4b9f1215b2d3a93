// Package runner does one thing to one stack with the engine: plan, apply, or read or write its
// state. Its requests and results are plain data, so that it can run in a process of its own.
package runner

import (
	"path/filepath"

	"driftless/internal/stack"
	"driftless/planner/versions"
)

// Format is the version of requests and results. A runner can outlive the daemon that started it.
const Format = 1

// Op is what a request asks for.
type Op string

// The operations.
const (
	// OpPlan saves a plan as PlanFile, with its JSON as PlanJSON if it has changes.
	OpPlan Op = "plan"
	// OpApply applies PlanFile, then does what OpPull does.
	OpApply Op = "apply"
	// OpPull copies the backend's state to StateFile.
	OpPull Op = "pull"
	// OpPush writes PushFile to the backend, then does what OpPull does.
	OpPush Op = "push"
	// OpUnlock reports who holds the state's lock, and releases it if the request says so.
	OpUnlock Op = "unlock"
)

// Writes reports whether the operation changes state, and so must outlive the daemon.
func (op Op) Writes() bool { return op == OpApply || op == OpPush }

// File is one of the files that a request and its result exchange.
type File string

// The exchanged files.
const (
	PlanFile  File = "saved.plan"
	PlanJSON  File = "plan.json"
	StateFile File = "pulled.state"
	PushFile  File = "pushing.state"
	// UnsavedFile is a state that the engine could not write. It stays until the daemon removes it.
	UnsavedFile File = "unsaved.state"
	JournalFile File = "journal"
	ResultFile  File = "result.json"
)

// Handle identifies a run of a stack, also to a daemon that did not start it.
type Handle struct {
	Stack stack.ID    `json:"stack"`
	Run   stack.RunID `json:"run"`
	// Home is the stack's own directory, which holds its work tree and the exchanged files.
	Home string `json:"home"`
}

// Path is where an exchanged file lies.
func (h Handle) Path(file File) string { return filepath.Join(h.Home, "run", string(file)) }

// DataDir is the engine's own directory for the stack: TF_DATA_DIR.
func (h Handle) DataDir() string { return filepath.Join(h.Home, "engine") }

// Request is all that a run needs. It holds secrets, and is never stored.
type Request struct {
	Format int `json:"format"`
	Handle
	Op     Op         `json:"op"`
	Spec   stack.Spec `json:"spec"`
	Commit string     `json:"commit"`
	// Log is the file to which the run's log is appended.
	Log string `json:"log"`

	// Archive is the tar file of the stack's inputs, and Digest names its content.
	Archive string `json:"archive"`
	Digest  string `json:"digest"`
	// Links are the paths that the work tree borrows from the shared Checkout.
	Links    []string `json:"links,omitempty"`
	Checkout string   `json:"checkout,omitempty"`

	Engine     versions.Binary `json:"engine"`
	PluginDirs []string        `json:"plugin_dirs,omitempty"`
	// Helpers are the paths of credentials helpers.
	Helpers []string `json:"helpers,omitempty"`
	// ProviderDir is the store of providers, and SchemaDir the accelerator's cache.
	ProviderDir string `json:"provider_dir"`
	SchemaDir   string `json:"schema_dir"`
	Accelerate  bool   `json:"accelerate,omitempty"`
	// Chosen is the earlier choice of providers, for a module that commits no lock file.
	Chosen Choice `json:"chosen,omitzero"`
	// Upgrade chooses providers and remote modules anew.
	Upgrade bool `json:"upgrade,omitempty"`

	DefaultBackend *stack.Backend `json:"default_backend,omitempty"`
	// StateDir keeps a local state. If it is empty, a local backend is refused.
	StateDir string `json:"state_dir,omitempty"`
	// Seed lets a state that is committed beside the module start a local one.
	Seed bool `json:"seed,omitempty"`
	// StateTypes are the resource types that the state held when last seen.
	StateTypes []string `json:"state_types,omitempty"`

	Variables stack.Values      `json:"variables,omitempty"`
	Env       map[string]string `json:"env"`
	// SecretEnv names the entries of Env whose values are secret.
	SecretEnv []string `json:"secret_env,omitempty"`
	// Inherited names those that are the daemon's machine's, and not the manifest's or a credential set's.
	Inherited []string `json:"inherited,omitempty"`
	// Files maps a variable to the content of the private file whose path it is given.
	Files map[string][]byte         `json:"files,omitempty"`
	Git   map[string]stack.GitLogin `json:"git,omitempty"`
	// Secrets are further values to mask.
	Secrets []string `json:"secrets,omitempty"`
	// HookEnv is what the hooks of this run's plan added to its environment. If it is not nil,
	// before_init hooks are not called again.
	HookEnv map[string]string `json:"hook_env"`

	// Destroy plans a destroy, and Unprotect lists blocks whose prevent_destroy is turned off.
	Destroy   bool            `json:"destroy,omitempty"`
	Unprotect []stack.Address `json:"unprotect,omitempty"`
	// Verify calls the after_apply hooks if the plan is empty, or changes only what Ignored matches.
	Verify  bool     `json:"verify,omitempty"`
	Ignored []string `json:"ignored,omitempty"`
	// Preview creates no workspace.
	Preview bool `json:"preview,omitempty"`
	// Force lets a push replace a state of another lineage.
	Force bool `json:"force,omitempty"`
	// OpUnlock releases the lock that has LockID, or that Dead proves to be a dead apply's own.
	LockID string `json:"lock_id,omitempty"`
	Dead   *Claim `json:"dead,omitempty"`
}

// Choice is a lock file that init wrote, and a digest of the code that it was written for.
type Choice struct {
	LockFile string `json:"lock_file,omitempty"`
	Code     string `json:"code,omitempty"`
}
