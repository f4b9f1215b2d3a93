package stack

import (
	"strings"
	"time"
)

// State describes one version of a stack's state. The zero value means that there is none.
type State struct {
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	// Resources counts managed resource instances.
	Resources int `json:"resources,omitempty"`
}

// Exists reports whether the backend holds a state, even one without resources.
func (s State) Exists() bool { return s.Lineage != "" }

// Location says where a state is kept, without credentials: "s3 bucket=acme key=db.tfstate".
// Two stacks have the same Location when they read and write the same state.
type Location string

// Name is the location less its server, which can go by several addresses.
func (l Location) Name() string {
	name, _, _ := strings.Cut(string(l), " server=")
	return name
}

// Lock is a held state lock.
type Lock struct {
	ID        string    `json:"id"`
	Who       string    `json:"who"`
	Operation string    `json:"operation"`
	Created   time.Time `json:"created"`
}

// SnapshotID identifies a snapshot among those of its stack.
type SnapshotID string

// SnapshotCause says why a snapshot was taken.
type SnapshotCause string

// The causes of a snapshot.
const (
	CauseSchedule      SnapshotCause = "schedule"
	CauseManual        SnapshotCause = "manual"
	CauseBeforeApply   SnapshotCause = "before_apply"
	CauseAfterApply    SnapshotCause = "after_apply"
	CauseBeforeExec    SnapshotCause = "before_exec"
	CauseAfterExec     SnapshotCause = "after_exec"
	CauseMigration     SnapshotCause = "migration"
	CauseBeforeRestore SnapshotCause = "before_restore"
	CauseAfterRestore  SnapshotCause = "after_restore"
	CauseAccepted      SnapshotCause = "accepted"
	// CauseUnsaved marks a state that the engine could not write to its backend.
	CauseUnsaved SnapshotCause = "unsaved"
	// CauseSuspect marks a state that looked lost, and was kept only because a person was about to
	// change it. It never counts as the stack's newest.
	CauseSuspect SnapshotCause = "suspect"
)

// Snapshot describes a stored copy of a stack's state.
type Snapshot struct {
	ID        SnapshotID    `json:"id"`
	Stack     ID            `json:"stack"`
	Time      time.Time     `json:"time"`
	Cause     SnapshotCause `json:"cause"`
	Commit    string        `json:"commit"`
	Engine    Engine        `json:"engine"`
	Lineage   string        `json:"lineage"`
	Serial    uint64        `json:"serial"`
	Resources int           `json:"resources"`
	// Checksum is the SHA-256 of the state's bytes, in hex.
	Checksum  string    `json:"checksum"`
	Size      int64     `json:"size"`
	Location  Location  `json:"location"`
	Protected []Address `json:"protected"`
	// Sealed marks a state that OpenTofu encrypts, whose local copy is encrypted too.
	Sealed bool `json:"sealed"`
}

// State is the version of the state that the snapshot holds.
func (s Snapshot) State() State {
	return State{Lineage: s.Lineage, Serial: s.Serial, Resources: s.Resources}
}
