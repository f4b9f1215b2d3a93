package engine

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"driftless/internal/diff"
	"driftless/internal/stack"
)

// planJSON is what driftless reads of `show -json`, which is five times the size of the state.
// Unlike tfjson.Plan, it holds one resource at a time.
type planJSON struct {
	FormatVersion string                   `json:"format_version"`
	Changes       eachResource             `json:"resource_changes"`
	Drift         eachResource             `json:"resource_drift"`
	Outputs       map[string]plannedChange `json:"output_changes"`
}

type resourceChange struct {
	Address         stack.Address       `json:"address"`
	PreviousAddress stack.Address       `json:"previous_address"`
	Mode            tfjson.ResourceMode `json:"mode"`
	Type            string              `json:"type"`
	Deposed         string              `json:"deposed"`
	Reason          tfjson.ActionReason `json:"action_reason"`
	Change          plannedChange       `json:"change"`
}

type plannedChange struct {
	Actions         tfjson.Actions     `json:"actions"`
	Before          jsontext.Value     `json:"before"`
	After           jsontext.Value     `json:"after"`
	AfterUnknown    jsontext.Value     `json:"after_unknown"`
	BeforeSensitive jsontext.Value     `json:"before_sensitive"`
	AfterSensitive  jsontext.Value     `json:"after_sensitive"`
	Importing       *struct{}          `json:"importing"`
	ReplacePaths    [][]jsontext.Value `json:"replace_paths"`
}

func (c plannedChange) sides() (before, after diff.Side) {
	return diff.Side{Value: []byte(c.Before), Sensitive: []byte(c.BeforeSensitive)},
		diff.Side{Value: []byte(c.After), Sensitive: []byte(c.AfterSensitive), Unknown: []byte(c.AfterUnknown)}
}

// eachResource is called with each element of a list, in place of keeping it.
type eachResource func(resourceChange)

func (visit eachResource) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	}
	for decoder.PeekKind() != ']' {
		var resource resourceChange
		if err := json.UnmarshalDecode(decoder, &resource); err != nil {
			return err
		}
		visit(resource)
	}
	_, err := decoder.ReadToken()
	return err
}

// read goes through the plan from its start. Its errors quote none of it.
func (p *planJSON) read(file io.ReaderAt) error {
	decoder := jsontext.NewDecoder(io.NewSectionReader(file, 0, math.MaxInt64), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := json.UnmarshalDecode(decoder, p)
	_, malformed := errors.AsType[*jsontext.SyntacticError](err)
	if _, mistyped := errors.AsType[*json.SemanticError](err); malformed || mistyped || errors.Is(err, io.EOF) {
		return fmt.Errorf("the engine's JSON of the plan has unexpected content after byte %d", decoder.InputOffset())
	}
	if err != nil {
		return err
	}
	return (&tfjson.Plan{FormatVersion: p.FormatVersion}).Validate()
}
