package api

import (
	"time"

	"driftless/internal/stack"
)

// Status is the daemon's sources and stacks, each sorted by name.
type Status struct {
	Sources []Source `json:"sources"`
	Stacks  []Stack  `json:"stacks"`
	Backups Backups  `json:"backups"`
	// ConfigError says why the last reload was refused.
	ConfigError string `json:"config_error"`
}

// Source is the health of one source.
type Source struct {
	Name string `json:"name"`
	// URL is the repository without credentials, or the watched directory.
	URL     string `json:"url"`
	Ref     string `json:"ref"`
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Error   string `json:"error"`
	// ForgeError says what fails in reporting to the forge.
	ForgeError string    `json:"forge_error"`
	Fetched    time.Time `json:"fetched,omitzero"`
}

// Backups is the health of snapshots.
type Backups struct {
	// Remote is the second copy's URL without credentials, or empty.
	Remote string `json:"remote"`
	// Pending counts the snapshots that have no second copy yet.
	Pending  int       `json:"pending"`
	Error    string    `json:"error"`
	LastPass time.Time `json:"last_pass,omitzero"`
	NextPass time.Time `json:"next_pass,omitzero"`
}

// Stack is where one stack stands.
type Stack struct {
	ID stack.ID `json:"id"`
	stack.Condition
	Activity      stack.Activity `json:"activity"`
	Commit        string         `json:"commit"`
	AppliedCommit string         `json:"applied_commit"`
	// Plan is the plan that is held, blocked or reported, or nil.
	Plan     *stack.PlanSummary `json:"plan"`
	Warnings []string           `json:"warnings"`

	Dir           string          `json:"dir"`
	Engine        stack.Engine    `json:"engine"`
	EngineVersion string          `json:"engine_version"`
	Location      stack.Location  `json:"location"`
	Resources     int             `json:"resources"`
	Protected     []stack.Address `json:"protected,omitempty"`
	Dependencies  []stack.ID      `json:"dependencies,omitempty"`
	Removed       bool            `json:"removed"`
	// Drift counts the resources that the last plan found changed outside the engine, and left so.
	Drift int `json:"drift"`
	// Recent holds the results of the last runs, newest first.
	Recent []stack.Result `json:"recent,omitempty"`
	// Since is when the status or its reason last changed.
	Since     time.Time `json:"since,omitzero"`
	Checked   time.Time `json:"checked,omitzero"`
	NextCheck time.Time `json:"next_check,omitzero"`
}

// Preview is a plan at another ref, with what the gates would say of it after a merge.
type Preview struct {
	Plan stack.Plan `json:"plan"`
	// Verdict is in_sync for a plan that is empty or would be applied, and failed if it could not be made.
	Verdict stack.Condition `json:"verdict"`
	// Notes say why the plan after the merge may differ. They hold names, and no values.
	Notes []string `json:"notes"`
}

// Deferred reports whether a preview's verdict is that no plan can be made before the merge.
func Deferred(verdict stack.Condition) bool {
	return verdict.Status == stack.Pending || verdict.Reason == stack.ReasonDependency
}

// Command runs a stack's engine on the daemon's machine.
type Command struct {
	Path string   `json:"path"`
	Dir  string   `json:"dir"`
	Env  []string `json:"env"`
}

// EventKind says what an Event is about.
type EventKind string

// The kinds of event.
const (
	EventReady   EventKind = "ready"
	EventStack   EventKind = "stack"
	EventDropped EventKind = "dropped"
	EventSource  EventKind = "source"
)

// Event is one change. Stack is set for EventStack and EventDropped, Source for EventSource.
type Event struct {
	Kind   EventKind `json:"kind"`
	Stack  *Stack    `json:"stack,omitempty"`
	Source *Source   `json:"source,omitempty"`
}

// Snapshot is a snapshot, and which copies of it exist.
type Snapshot struct {
	stack.Snapshot
	Local  bool `json:"local"`
	Remote bool `json:"remote"`
}

// SnapshotDetail is a snapshot with the addresses in its state.
type SnapshotDetail struct {
	Snapshot
	Addresses []stack.Address `json:"addresses"`
}

// SnapshotOutcome is the result of snapshotting one stack. Snapshot is nil if it has no state.
type SnapshotOutcome struct {
	Stack    stack.ID        `json:"stack"`
	Snapshot *stack.Snapshot `json:"snapshot"`
	// Stored is false if the state was unchanged.
	Stored bool   `json:"stored"`
	Error  string `json:"error"`
}

// Verification is the result of reading every copy of some snapshots.
type Verification struct {
	Checked int `json:"checked"`
	// Unchecked counts the second copies that cannot be read without the identity.
	Unchecked int      `json:"unchecked"`
	Damaged   []Damage `json:"damaged"`
	// Error says why some copies could not even be listed.
	Error string `json:"error"`
}

// Damage is one copy of a snapshot that cannot be read.
type Damage struct {
	Stack    stack.ID         `json:"stack"`
	Snapshot stack.SnapshotID `json:"snapshot"`
	// Copy is the file's path or the object's URL.
	Copy  string `json:"copy"`
	Error string `json:"error"`
}

// Restored is what a restore did, or would do, to one stack.
type Restored struct {
	Stack stack.ID `json:"stack"`
	// Snapshot is empty for a state from a file.
	Snapshot stack.SnapshotID `json:"snapshot"`
	// Changes lead from the backend's state to the restored one.
	Changes []stack.Change `json:"changes"`
	// OtherLineage is set if the two states have no past in common, as with another stack's.
	OtherLineage bool   `json:"other_lineage"`
	Written      bool   `json:"written"`
	Error        string `json:"error"`
}
