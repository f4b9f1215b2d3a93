package hclfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

// The readers in this file store a key's value in *into and report true. If the key is absent,
// null or at fault they leave *into alone, so that it keeps its default.

func (b *Body) value(key string) (cty.Value, bool) {
	b.keys = append(b.keys, key)
	if !b.Has(key) {
		return cty.NilVal, false
	}
	value, diags := b.syntax.Attributes[key].Expr.Value(b.file.ctx)
	b.Check(key, FirstError(diags))
	return value, !diags.HasErrors() && !value.IsNull()
}

func read[T any](b *Body, key string, into *T, as cty.Type, want string) bool {
	value, set := b.value(key)
	if !set {
		return false
	}
	var result T
	// A number is not taken for a string: version = 1.10 would become "1.1".
	if value.Type() != cty.Number || (as == cty.Number && InRange(value)) {
		if converted, err := convertTo(value, as); err == nil && gocty.FromCtyValue(converted, &result) == nil {
			*into = result
			return true
		}
	}
	b.Fail(key, "%s must be %s", key, want)
	return false
}

// convertTo converts a written-out list or map an item at a time. Given the whole, cty compares every item's type with every other's.
func convertTo(value cty.Value, as cty.Type) (_ cty.Value, err error) {
	switch {
	case as.IsListType() && value.Type().IsTupleType() && value.LengthInt() > 0:
		items := value.AsValueSlice()
		for i := range items {
			if items[i], err = convert.Convert(items[i], as.ElementType()); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ListVal(items), nil
	case as.IsMapType() && value.Type().IsObjectType() && value.LengthInt() > 0:
		items := value.AsValueMap()
		for name := range items {
			if items[name], err = convert.Convert(items[name], as.ElementType()); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.MapVal(items), nil
	}
	return convert.Convert(value, as)
}

// String reads text.
func (b *Body) String(key string, into *string) bool {
	return read(b, key, into, cty.String, "a string in double quotes")
}

// Text reads a string that is not empty.
func (b *Body) Text(key string, into *string) bool {
	set := b.String(key, into)
	if set && *into == "" {
		b.Fail(key, "%s is empty", key)
		return false
	}
	return set
}

// Bool reads true or false.
func (b *Body) Bool(key string, into *bool) bool {
	return read(b, key, into, cty.Bool, "true or false")
}

// Int reads a whole number that is not below least.
func Int[T int | int64](b *Body, key string, into *T, least T) bool {
	set := read(b, key, into, cty.Number, "a whole number")
	if set && *into < least {
		b.Fail(key, "%s must be at least %d", key, least)
		return false
	}
	return set
}

// Strings reads a list of strings.
func (b *Body) Strings(key string, into *[]string) bool {
	return read(b, key, into, cty.List(cty.String), `a list of strings, such as ["a", "b"]`)
}

// Command reads a program and its arguments.
func (b *Body) Command(key string, into *[]string) {
	if b.Strings(key, into) && (len(*into) == 0 || (*into)[0] == "") {
		b.Fail(key, "%s must start with the program to run", key)
	}
	b.Require(key)
}

// Map reads a map of strings.
func (b *Body) Map(key string, into *map[string]string) bool {
	if b.Has(key) {
		if _, diags := hcl.ExprMap(b.syntax.Attributes[key].Expr); !diags.HasErrors() {
			b.Entries(key) // HCL lets a repeated name pass; Entries does not.
		}
	}
	return read(b, key, into, cty.Map(cty.String), `a map of strings, such as { name = "value" }`)
}

// Duration reads a span of time, which may be "0".
func (b *Body) Duration(key string, into *time.Duration) bool {
	value, set := b.value(key)
	if !set {
		return false
	}
	if value.RawEquals(cty.Zero) {
		value = cty.StringVal("0")
	}
	if value.Type() == cty.String {
		if span, err := time.ParseDuration(value.AsString()); err == nil && span >= 0 {
			*into = span
			return true
		}
	}
	b.Fail(key, `%s must be a duration in s, m or h, such as "30s", "10m" or "1h30m"`, key)
	return false
}

// PositiveDuration reads a span of time that is more than zero.
func (b *Body) PositiveDuration(key string, into *time.Duration) {
	if b.Duration(key, into) && *into == 0 {
		b.Fail(key, "%s must be more than zero", key)
	}
}

// OneOf reads a string that is one of the choices.
func OneOf[T ~string](b *Body, key string, into *T, choices ...T) {
	var text string
	if b.String(key, &text) {
		b.Check(key, Among(T(text), choices...))
		*into = T(text)
	}
}

// Among returns an error that lists the choices, unless the value is one of them.
func Among[T ~string](value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	var list strings.Builder
	for i, choice := range choices {
		switch {
		case i > 0 && i == len(choices)-1:
			list.WriteString(" or ")
		case i > 0:
			list.WriteString(", ")
		}
		fmt.Fprintf(&list, "%q", choice)
	}
	return fmt.Errorf("must be %s", &list)
}

// Entry is one item of a map, not yet evaluated.
type Entry struct {
	Name  string
	Place Place
	// Source is the text of the item's value.
	Source string

	expr hcl.Expression
	ctx  *hcl.EvalContext
}

// Value evaluates the item, with the functions of the file that holds it.
func (e Entry) Value() (cty.Value, error) { return evaluate(e.expr, e.ctx) }

// Text evaluates the item to a string.
func (e Entry) Text() (string, error) {
	value, err := e.Value()
	if err != nil {
		return "", err
	}
	if value.Type() != cty.String || value.IsNull() {
		return "", e.Place.Errorf("%s must be a string", e.Name)
	}
	return value.AsString(), nil
}

// Argument is the item with a function's one argument for its value, if that is just a call of the function.
func (e Entry) Argument(function string) (Entry, bool) {
	call, diags := hcl.ExprCall(e.expr)
	if diags.HasErrors() || call.Name != function || len(call.Arguments) != 1 {
		return e, false
	}
	e.expr = call.Arguments[0]
	return e, true
}

// Entries reads a map that is written out, without evaluating its values.
func (b *Body) Entries(key string) []Entry {
	b.keys = append(b.keys, key)
	if !b.Has(key) {
		return nil
	}
	items, diags := hcl.ExprMap(b.syntax.Attributes[key].Expr)
	if diags.HasErrors() {
		if value, err := Constant(b.syntax.Attributes[key].Expr); err != nil || !value.IsNull() {
			b.Fail(key, "%s must be a map that is written out: { name = value }", key)
		}
	}
	var entries []Entry
	seen := map[string]bool{}
	for _, item := range items {
		at := At(item.Key.Range())
		name, diags := item.Key.Value(b.file.ctx)
		switch {
		case diags.HasErrors() || name.IsNull() || name.Type() != cty.String:
			b.Check(key, at.Errorf("%s: a name must be a word or a string", key))
		case seen[name.AsString()]:
			b.Check(key, at.Errorf("%s: %q is set twice", key, name.AsString()))
		default:
			seen[name.AsString()] = true
			source := item.Value.Range()
			entries = append(entries, Entry{name.AsString(), At(source), string(source.SliceBytes(b.file.source)), item.Value, b.file.ctx})
		}
	}
	return entries
}
