package stack

import (
	"encoding/json"
	"time"
)

// Engine is the program that plans and applies.
type Engine string

// The engines.
const (
	Tofu      Engine = "tofu"
	Terraform Engine = "terraform"
)

// Oldest is the first version of the engine that driftless can run, or empty for an unknown engine.
func (e Engine) Oldest() string { return map[Engine]string{Tofu: "1.6.0", Terraform: "1.5.0"}[e] }

// ApplyMode says which plans are applied without a person.
type ApplyMode string

// The apply modes.
const (
	ApplyAuto   ApplyMode = "auto"
	ApplyManual ApplyMode = "manual"
	ApplyNever  ApplyMode = "never"
)

// FirstApply says whether a first apply onto an empty state waits for a person.
type FirstApply string

// The values of first_apply.
const (
	FirstApprove FirstApply = "approve"
	FirstAuto    FirstApply = "auto"
)

// OnDelete says what happens to a stack's resources when its manifest leaves git.
type OnDelete string

// The values of on_delete.
const (
	DeleteApprove OnDelete = "approve"
	DeleteDestroy OnDelete = "destroy"
	DeleteKeep    OnDelete = "keep"
)

// HookPoint is a moment of a run at which hooks are called.
type HookPoint string

// The hook points, in the order of a run.
const (
	BeforeInit  HookPoint = "before_init"
	BeforePlan  HookPoint = "before_plan"
	AfterPlan   HookPoint = "after_plan"
	BeforeApply HookPoint = "before_apply"
	AfterApply  HookPoint = "after_apply"
)

// Spec is one stack's manifest with every default filled in. Paths are slash-separated, clean and
// relative to the repository's root, which is ".". It is stored, so its JSON only grows.
type Spec struct {
	ID    ID     `json:"id"`
	Dir   string `json:"dir"`
	Label string `json:"label,omitempty"`

	// Module is the root module's directory. With Remote set, the remote repository is laid
	// under RemoteRoot and Module points into it.
	Module    string        `json:"module"`
	Remote    *RemoteModule `json:"remote,omitempty"`
	Engine    Engine        `json:"engine,omitempty"`
	Version   string        `json:"version,omitempty"`
	Workspace string        `json:"workspace,omitempty"`

	Apply        ApplyMode     `json:"apply"`
	FirstApply   FirstApply    `json:"first_apply"`
	AllowDestroy []string      `json:"allow_destroy,omitempty"`
	OnDelete     OnDelete      `json:"on_delete"`
	Timeout      time.Duration `json:"timeout"`
	Parallelism  int           `json:"parallelism"`
	Drift        Drift         `json:"drift"`
	Windows      []Window      `json:"windows,omitempty"`

	Credentials []string          `json:"credentials,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	VarFiles    []string          `json:"var_files,omitempty"`
	// Variables holds each variable's expression: it may name secrets and upstream outputs,
	// which are known only when the stack runs.
	Variables map[string]Expression `json:"variables,omitempty"`
	Watch     []string              `json:"watch,omitempty"`

	Dependencies []Dependency `json:"dependencies,omitempty"`
	Backend      *Backend     `json:"backend,omitempty"`
	BackendFiles []string     `json:"backend_files,omitempty"`
	Hooks        []Hook       `json:"hooks,omitempty"`
	Export       *Export      `json:"export,omitempty"`
}

// RemoteRoot is the directory of a work tree that holds a remote root module's repository.
const RemoteRoot = ".driftless-module"

// RemoteModule is a root module in another git repository.
type RemoteModule struct {
	URL string `json:"url"`
	Ref string `json:"ref,omitempty"`
}

// Drift holds the settings of drift checks. With neither Every nor Schedule, checks are off.
type Drift struct {
	Every    time.Duration `json:"every,omitempty"`
	Schedule string        `json:"schedule,omitempty"`
	Correct  bool          `json:"correct"`
	Ignore   []string      `json:"ignore,omitempty"`
}

// Window is a recurring span of time in which automatic applies may start.
type Window struct {
	Schedule string        `json:"schedule"`
	Duration time.Duration `json:"duration"`
}

// Expression is the HCL source of a value, and where it was written.
type Expression struct {
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// Dependency is a stack that runs first, and whose outputs may feed variables.
type Dependency struct {
	Name  string `json:"name"`
	Dir   string `json:"dir"`
	Label string `json:"label,omitempty"`
	// Stack is the ID that Dir and Label come to in one revision.
	Stack ID `json:"stack,omitempty"`
}

// Hook is a command that runs in the manifest's directory at one point of a run.
type Hook struct {
	Point   HookPoint `json:"point"`
	Command []string  `json:"command"`
}

// Export names the Kubernetes Secret that receives a stack's outputs.
type Export struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Include   []string `json:"include,omitempty"`
	Omit      []string `json:"omit,omitempty"`
}

// Backend is a backend block with its values evaluated.
type Backend struct {
	Type string `json:"type"`
	Settings
}

// Settings is the body of a backend block, or of a block nested in one.
type Settings struct {
	Attributes map[string]json.RawMessage `json:"attributes,omitempty"`
	Blocks     map[string]Settings        `json:"blocks,omitempty"`
}

// Value is a variable or an output.
type Value struct {
	JSON json.RawMessage `json:"value"`
	// Type is an output's type as the engine writes it, so that a set or a map stays one.
	Type      json.RawMessage `json:"type,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
}

// Values holds variables or outputs by name.
type Values map[string]Value

// GitLogin opens the git repositories of one host.
type GitLogin struct {
	Username   string `json:"username,omitempty"`
	Token      string `json:"token,omitempty"`
	SSHKey     string `json:"ssh_key,omitempty"`
	KnownHosts string `json:"known_hosts,omitempty"`
	// CA holds PEM certificates to trust for the host, beside the system's.
	CA string `json:"ca,omitempty"`
}

// Credentials is one credential set, or several merged. It is never stored.
type Credentials struct {
	Env        map[string]string `json:"env,omitempty"`
	InheritEnv []string          `json:"inherit_env,omitempty"`
	// Files maps a variable to the content of the private file whose path it is given.
	Files   map[string][]byte `json:"files,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty"`
	// Git is keyed by host, with its port if that is not the default.
	Git map[string]GitLogin `json:"git,omitempty"`
}

// Policy is a command that reads a plan's JSON on its standard input, and blocks the plan by failing.
type Policy struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}
