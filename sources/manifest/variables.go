package manifest

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

func (d *draft) readVariables(b *hclfile.Body, inConfig bool) {
	own, references := map[string]stack.Expression{}, map[string][]reference{}
	for _, entry := range b.Entries("variables") {
		if !hclsyntax.ValidIdentifier(entry.Name) {
			b.Check("", entry.Place.Errorf("%q cannot be the name of a variable", entry.Name))
		}
		expr := stack.Expression{Source: entry.Source, File: entry.Place.File, Line: entry.Place.Line}
		compiled, refs, err := compile(expr)
		if err == nil && len(refs) == 0 {
			// A value that is known now is checked now. In the daemon's configuration it may call
			// file() and env(), which a run cannot, so the result is what is kept.
			var value cty.Value
			if value, err = constant(entry); err == nil && inConfig {
				expr.Source = string(hclfile.Literal(value).Bytes())
			}
		} else if err == nil {
			err = tryOut(compiled)
		}
		b.Check("", err)
		own[entry.Name], references[entry.Name] = expr, refs
	}
	d.Variables, d.references = merged(d.Variables, own), merged(d.references, references)
}

func constant(entry hclfile.Entry) (cty.Value, error) {
	value, err := entry.Value()
	if err != nil {
		return value, err
	}
	if _, err := hclfile.ToJSON(value); err != nil {
		return value, entry.Place.Errorf("%s: %s", entry.Name, err)
	}
	return value, nil
}

// tryOut finds the faults that do not depend on a secret or an output, such as an unknown function.
func tryOut(compiled hcl.Expression) error {
	_, diags := compiled.Value(scope(cty.DynamicVal, cty.DynamicVal))
	return hclfile.FirstError(diags)
}

func scope(dependencies, secrets cty.Value) *hcl.EvalContext {
	return &hcl.EvalContext{Functions: Functions(), Variables: map[string]cty.Value{"dependency": dependencies, "secret": secrets}}
}

// reference is a use of a secret, or of a dependency's output. With no output, it is of all of them.
type reference struct{ secret, dependency, output string }

func placeOf(expr stack.Expression) hclfile.Place {
	return hclfile.Place{File: expr.File, Line: expr.Line}
}

// compile parses a variable's expression, and lists what it refers to.
func compile(expr stack.Expression) (hcl.Expression, []reference, error) {
	// The newline closes a heredoc.
	parsed, diags := hclsyntax.ParseExpression([]byte(expr.Source+"\n"), expr.File, hcl.Pos{Line: expr.Line, Column: 1})
	if diags.HasErrors() {
		return nil, nil, hclfile.FirstError(diags)
	}
	var refs []reference
	for _, traversal := range parsed.Variables() {
		switch root, name := traversal.RootName(), step(traversal, 1); {
		case root == "secret" && name != "":
			refs = append(refs, reference{secret: name})
		case root == "dependency" && name != "" && step(traversal, 2) == "outputs":
			refs = append(refs, reference{dependency: name, output: step(traversal, 3)})
		default:
			return nil, nil, hclfile.At(traversal.SourceRange()).Errorf(
				"a variable can refer only to secret.NAME and dependency.NAME.outputs.NAME; if this is text, put it in double quotes")
		}
	}
	return meterExpression(parsed), refs, nil
}

// step is the name at one place of a traversal, written as .name or as ["name"].
func step(traversal hcl.Traversal, i int) string {
	if i < len(traversal) {
		switch step := traversal[i].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

// checkDependencies reports a variable that uses a dependency which the stack does not declare.
func (d *draft) checkDependencies() error {
	for _, name := range slices.Sorted(maps.Keys(d.references)) {
		for _, ref := range d.references[name] {
			declared := slices.ContainsFunc(d.Dependencies, func(dep stack.Dependency) bool { return dep.Name == ref.dependency })
			if ref.dependency != "" && !declared {
				return placeOf(d.Variables[name]).Errorf(`there is no dependency %q; add dependency %[1]q { path = "..." }`, ref.dependency)
			}
		}
	}
	return nil
}
