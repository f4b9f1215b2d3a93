package hclfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"driftless/internal/stack"
)

// Rest takes the whole body as it is, for a block whose keys only the engine knows.
func (b *Body) Rest() *hclsyntax.Body {
	b.keys = slices.AppendSeq(b.keys, maps.Keys(b.syntax.Attributes))
	for _, block := range b.syntax.Blocks {
		b.blocks = append(b.blocks, block.Type)
	}
	return b.syntax
}

// Settings takes the whole body as a backend's settings.
func (b *Body) Settings() stack.Settings {
	settings, err := Settings(b.Rest(), b.file.ctx)
	b.Check("", err)
	return settings
}

// Settings evaluates the body of a backend block. With an error it still returns the settings
// that could be evaluated.
func Settings(body *hclsyntax.Body, ctx *hcl.EvalContext) (stack.Settings, error) {
	var settings stack.Settings
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		value, err := EvalJSON(body.Attributes[name].Expr, ctx)
		if errs = append(errs, err); err == nil {
			settings.Attributes = with(settings.Attributes, name, value)
		}
	}
	for _, block := range body.Blocks {
		if _, repeated := settings.Blocks[block.Type]; repeated || len(block.Labels) > 0 {
			errs = append(errs, At(block.TypeRange).Errorf("%s: a block in a backend takes no label and may stand once", block.Type))
			continue
		}
		inner, err := Settings(block.Body, ctx)
		settings.Blocks, errs = with(settings.Blocks, block.Type, inner), append(errs, err)
	}
	return settings, errors.Join(errs...)
}

func with[T any](items map[string]T, name string, item T) map[string]T {
	if items == nil {
		items = map[string]T{}
	}
	items[name] = item
	return items
}

// evaluate takes only a Constant if there is no context.
func evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (cty.Value, error) {
	if ctx == nil {
		return Constant(expr)
	}
	value, diags := expr.Value(ctx)
	return value, FirstError(diags)
}

// EvalJSON evaluates an expression to JSON. With no context, it must be a Constant.
func EvalJSON(expr hcl.Expression, ctx *hcl.EvalContext) (json.RawMessage, error) {
	value, err := evaluate(expr, ctx)
	if err != nil {
		return nil, err
	}
	data, err := ToJSON(value)
	if err != nil {
		return nil, At(expr.Range()).Errorf("%s", err)
	}
	return data, nil
}

// ToJSON writes a value as plain JSON, with every digit of its numbers.
func ToJSON(value cty.Value) (json.RawMessage, error) {
	// cty wraps a null of unknown type in an object that names the type. As a string it is plain null.
	plain, err := cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		switch {
		case !v.IsKnown():
			return v, errors.New("the value is not known")
		case v.IsNull():
			return cty.NullVal(cty.String), nil
		case v.Type() == cty.Number && !InRange(v):
			return v, errors.New("a number is infinite or out of range")
		case v.Type().IsMapType():
			return cty.ObjectVal(v.AsValueMap()), nil
		case v.Type().IsListType(), v.Type().IsSetType():
			return cty.TupleVal(v.AsValueSlice()), nil
		}
		return v, nil
	})
	if err != nil {
		return nil, err
	}
	return ctyjson.Marshal(plain, plain.Type())
}

// InRange reports whether a number can be written out: 1e999999999 would take a gigabyte.
func InRange(number cty.Value) bool {
	const maxExponent = 1100 // In bits: a little beyond a float64's.
	float := number.AsBigFloat()
	exponent := float.MantExp(nil)
	return !float.IsInf() && -maxExponent <= exponent && exponent <= maxExponent
}

// FromJSON reads plain JSON as a value.
func FromJSON(data json.RawMessage) (cty.Value, error) {
	var value ctyjson.SimpleJSONValue
	if json.Unmarshal(data, &value) != nil { // Its error may quote the data.
		return cty.NilVal, errors.New("the value is not valid JSON")
	}
	return value.Value, nil
}

// RenderSettings writes settings as HCL attributes and nested blocks, in which text stays text.
func RenderSettings(s stack.Settings) ([]byte, error) {
	file := hclwrite.NewEmptyFile()
	if err := WriteSettings(file.Body(), s); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// WriteSettings adds settings to a body that is being written.
func WriteSettings(body *hclwrite.Body, s stack.Settings) error {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.Attributes)), slices.Collect(maps.Keys(s.Blocks))) {
		if !hclsyntax.ValidIdentifier(name) {
			return fmt.Errorf("%q cannot be the name of a setting", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Attributes)) {
		value, err := FromJSON(s.Attributes[name])
		if err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
		body.SetAttributeRaw(name, Literal(value))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Blocks)) {
		if err := WriteSettings(body.AppendNewBlock(name, nil).Body(), s.Blocks[name]); err != nil {
			return err
		}
	}
	return nil
}
