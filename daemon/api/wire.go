package api

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"driftless/internal/stack"
)

// What travels for the methods whose arguments and results are no struct of their own. An answer
// is always an object, so that it can grow.
type (
	nothing  struct{}
	oneStack struct {
		Stack stack.ID `json:"stack"`
	}
	manyStacks struct {
		Stacks []string `json:"stacks"`
	}
	outputsQuery struct {
		Stack         stack.ID `json:"stack"`
		ShowSensitive bool     `json:"show_sensitive"`
	}
	previewRequest struct {
		Stack stack.ID `json:"stack"`
		Ref   string   `json:"ref"`
	}
	unprotectRequest struct {
		Stack     stack.ID        `json:"stack"`
		Addresses []stack.Address `json:"addresses"`
	}
	unlockRequest struct {
		Stack  stack.ID `json:"stack"`
		LockID string   `json:"lock_id"`
	}
	snapshotQuery struct {
		Stack    stack.ID         `json:"stack"`
		Snapshot stack.SnapshotID `json:"snapshot"`
	}
	diffQuery struct {
		Stack stack.ID         `json:"stack"`
		From  stack.SnapshotID `json:"from"`
		To    stack.SnapshotID `json:"to"`
	}

	stackList struct {
		Stacks []Stack `json:"stacks"`
	}
	runList struct {
		Runs []stack.Run `json:"runs"`
	}
	lockHolder struct {
		Lock *stack.Lock `json:"lock"`
	}
	snapshotList struct {
		Snapshots []Snapshot `json:"snapshots"`
	}
	outcomeList struct {
		Outcomes []SnapshotOutcome `json:"outcomes"`
	}
	changeList struct {
		Changes []stack.Change `json:"changes"`
	}
	restoredList struct {
		Restored []Restored `json:"restored"`
	}
)

// Marshal is a value's JSON as the API has it, on one line: lists and maps are [] and {}, never null.
func Marshal[T any](value T, layout ...json.Options) ([]byte, error) {
	return json.Marshal(value, dialect(), json.JoinOptions(layout...))
}

func dialect() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
		jsontext.EscapeForHTML(true), jsonv1.FormatDurationAsNano(true), jsonv1.OmitEmptyWithLegacySemantics(true))
}

// unmarshal reads an answer.
func unmarshal[T any](body io.Reader, into *T) error {
	return json.UnmarshalRead(body, into, dialect())
}
