package stack

import "time"

// Action is what a plan does to one resource instance or output.
type Action string

// The actions. NoOp appears only on a change that moves or imports.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Forget  Action = "forget"
	// Recreate forgets the object and creates another.
	Recreate Action = "forget-create"
)

// Destroys reports whether the action deletes a real object.
func (a Action) Destroys() bool { return a == Delete || a == Replace }

// Creates reports whether the action makes a real object.
func (a Action) Creates() bool { return a == Create || a == Replace || a == Recreate }

// Change is a plan's action on one managed resource instance, or on an output ("output.NAME").
type Change struct {
	Address   Address `json:"address"`
	Type      string  `json:"type,omitempty"`
	Action    Action  `json:"action"`
	MovedFrom Address `json:"moved_from,omitempty"`
	Imported  bool    `json:"imported,omitempty"`
	// Tainted marks a replacement whose cause is that the object is tainted.
	Tainted bool `json:"tainted,omitempty"`
	// Deposed marks the deletion of an object that create_before_destroy has already replaced.
	Deposed    bool            `json:"deposed,omitempty"`
	Attributes []AttributeDiff `json:"attributes,omitempty"`
}

// AttributeDiff is one changed value, as text that is safe to show: sensitive values and secrets
// are already masked. An empty Before or After means that there is no value on that side.
type AttributeDiff struct {
	Path          string `json:"path"`
	Before        string `json:"before,omitempty"`
	After         string `json:"after,omitempty"`
	ForcesReplace bool   `json:"forces_replace,omitempty"`
}

// PlanID identifies a plan by its inputs, the state it started from and its changes.
type PlanID string

// PlanSummary counts a plan's changes. A replacement counts under both Add and Destroy.
type PlanSummary struct {
	ID      PlanID `json:"id"`
	Add     int    `json:"add"`
	Change  int    `json:"change"`
	Destroy int    `json:"destroy"`
	Move    int    `json:"move"`
	Import  int    `json:"import"`
	Forget  int    `json:"forget"`
	Outputs int    `json:"outputs"`
}

// Plan is what a saved plan would do, safe to show and to store.
type Plan struct {
	ID      PlanID    `json:"id"`
	Stack   ID        `json:"stack"`
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Changes []Change  `json:"changes"`
	Outputs []Change  `json:"outputs"`
	// Drift is what changed outside the engine: Update, or Delete for an object that is gone.
	Drift []Change `json:"drift"`
}

// Empty reports whether applying the plan would change nothing.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Outputs) == 0 }

// Summary counts the plan's changes.
func (p *Plan) Summary() PlanSummary {
	sum := PlanSummary{ID: p.ID, Outputs: len(p.Outputs)}
	count := func(total *int, applies bool) {
		if applies {
			*total++
		}
	}
	for _, c := range p.Changes {
		count(&sum.Add, c.Action.Creates())
		count(&sum.Change, c.Action == Update)
		count(&sum.Destroy, c.Action.Destroys())
		count(&sum.Move, c.MovedFrom != "")
		count(&sum.Import, c.Imported)
		count(&sum.Forget, c.Action == Forget || c.Action == Recreate)
	}
	return sum
}
