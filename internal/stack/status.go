package stack

// Status is where a stack stands against git.
type Status string

// The statuses.
const (
	Pending       Status = "pending"
	InSync        Status = "in_sync"
	Paused        Status = "paused"
	Drifted       Status = "drifted"
	NeedsApproval Status = "needs_approval"
	Blocked       Status = "blocked"
	Waiting       Status = "waiting"
	Failed        Status = "failed"
)

// Statuses lists every status, those that most need a person first.
func Statuses() []Status {
	return []Status{Blocked, Failed, NeedsApproval, Drifted, Waiting, Pending, Paused, InSync}
}

// Reason says why a stack has its status.
type Reason string

// Reasons for Drifted.
const (
	ReasonReportOnly Reason = "report_only"
	ReasonRejected   Reason = "rejected"
	ReasonFlapping   Reason = "flapping"
)

// Reasons for NeedsApproval.
const (
	ReasonManual         Reason = "manual"
	ReasonNew            Reason = "new"
	ReasonDestructive    Reason = "destructive"
	ReasonVanished       Reason = "vanished"
	ReasonDrift          Reason = "drift"
	ReasonRemoved        Reason = "removed"
	ReasonMoved          Reason = "moved"
	ReasonBackendChanged Reason = "backend_changed"
	ReasonInterrupted    Reason = "interrupted"
	ReasonRestored       Reason = "restored"
)

// Reasons for Blocked.
const (
	ReasonProtected    Reason = "protected"
	ReasonPolicy       Reason = "policy"
	ReasonStateLost    Reason = "state_lost"
	ReasonStateShared  Reason = "state_shared"
	ReasonStateUnsaved Reason = "state_unsaved"
)

// Reasons for Waiting.
const (
	ReasonDependency Reason = "dependency"
	ReasonWindow     Reason = "window"
	ReasonLocked     Reason = "locked"
	ReasonBackups    Reason = "backups"
)

// Reasons for Failed.
const (
	ReasonManifest  Reason = "manifest"
	ReasonInit      Reason = "init"
	ReasonPlan      Reason = "plan"
	ReasonApply     Reason = "apply"
	ReasonHook      Reason = "hook"
	ReasonTimeout   Reason = "timeout"
	ReasonCancelled Reason = "cancelled"
)

// Condition is a status with its reason, and a message that names the cause and the way out.
type Condition struct {
	Status  Status `json:"status"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Activity is what is being done for a stack now.
type Activity string

// The activities.
const (
	Idle     Activity = ""
	Queued   Activity = "queued"
	Planning Activity = "planning"
	Applying Activity = "applying"
)
