package manifest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// MissingOutputError says that a variable needs an output which its dependency does not have.
type MissingOutputError struct{ Dependency, Output string }

func (e *MissingOutputError) Error() string {
	return fmt.Sprintf("dependency %q has no output %q", e.Dependency, e.Output)
}

// Resolve evaluates a stack's variables, given its dependencies' outputs by Dependency.Name and
// the secrets of its credential sets. A variable is sensitive if its expression so much as
// mentions a secret or a sensitive output.
func Resolve(spec stack.Spec, upstream map[string]stack.Values, secrets map[string]string) (stack.Values, error) {
	values := make(stack.Values, len(spec.Variables))
	for _, name := range slices.Sorted(maps.Keys(spec.Variables)) {
		value, err := resolve(name, spec.Variables[name], upstream, secrets)
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, nil
}

func resolve(name string, expr stack.Expression, upstream map[string]stack.Values, secrets map[string]string) (stack.Value, error) {
	compiled, refs, err := compile(expr)
	if err != nil {
		return stack.Value{}, err
	}
	known := known{secrets: map[string]cty.Value{}, outputs: map[string]map[string]cty.Value{}}
	for _, ref := range refs {
		if ref.secret != "" {
			err = known.addSecret(ref.secret, secrets)
		} else {
			err = known.addOutputs(ref, upstream[ref.dependency])
		}
		if err != nil {
			return stack.Value{}, placeOf(expr).Errorf("variable %s: %s", name, err)
		}
	}
	dependencies := map[string]cty.Value{}
	for dependency, outputs := range known.outputs {
		dependencies[dependency] = cty.ObjectVal(map[string]cty.Value{"outputs": cty.ObjectVal(outputs)})
	}
	data, err := hclfile.EvalJSON(compiled, scope(cty.ObjectVal(dependencies), cty.ObjectVal(known.secrets)))
	switch {
	case err == nil:
		return stack.Value{JSON: data, Sensitive: known.sensitive}, nil
	case known.missing != nil: // Only now is it a fault, for try() may have stood in for it.
		return stack.Value{}, fmt.Errorf("%s:%d: variable %s: %w", expr.File, expr.Line, name, known.missing)
	case known.sensitive:
		return stack.Value{}, placeOf(expr).Errorf("variable %s cannot be evaluated; the cause is hidden, for it uses a sensitive value", name)
	}
	return stack.Value{}, err
}

// known gathers the values that one expression refers to.
type known struct {
	secrets   map[string]cty.Value
	outputs   map[string]map[string]cty.Value
	sensitive bool
	missing   *MissingOutputError
}

func (k *known) addSecret(name string, secrets map[string]string) error {
	secret, ok := secrets[name]
	if !ok {
		return fmt.Errorf("none of the stack's credential sets has the secret %q; add it to one, or name its set in credentials", name)
	}
	k.secrets[name], k.sensitive = cty.StringVal(secret), true
	return nil
}

func (k *known) addOutputs(ref reference, outputs stack.Values) error {
	if k.outputs[ref.dependency] == nil {
		k.outputs[ref.dependency] = map[string]cty.Value{}
	}
	if _, ok := outputs[ref.output]; !ok && ref.output != "" && k.missing == nil {
		k.missing = &MissingOutputError{ref.dependency, ref.output}
	}
	for name, output := range outputs {
		if ref.output != "" && ref.output != name {
			continue
		}
		value, err := typed(output)
		if err != nil {
			return fmt.Errorf("output %q of dependency %q: %w", name, ref.dependency, err)
		}
		k.outputs[ref.dependency][name], k.sensitive = value, k.sensitive || output.Sensitive
	}
	return nil
}

// typed gives an output the type that the engine recorded, so that a set or a map stays one.
// Where that type has an open part, the JSON alone has to tell.
func typed(output stack.Value) (cty.Value, error) {
	if kind, err := ctyjson.UnmarshalType(output.Type); err == nil && !kind.HasDynamicTypes() {
		if value, err := ctyjson.Unmarshal(output.JSON, kind); err == nil {
			return value, nil
		}
	}
	return hclfile.FromJSON(output.JSON)
}
