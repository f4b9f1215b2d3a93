package hclfile

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Constant evaluates an expression that is written out. It runs no loop and does no arithmetic,
// either of which can make gigabytes of one line.
func Constant(expr hcl.Expression) (cty.Value, error) {
	computed := func() (cty.Value, error) {
		return cty.NilVal, At(expr.Range()).Errorf("this value is computed or out of range; write it out, with text in double quotes")
	}
	native, isNative := expr.(hclsyntax.Expression)
	if isNative && !writtenOut(native) {
		return computed()
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return cty.NilVal, FirstError(diags)
	}
	if !isNative && !plainJSON(value) {
		return computed()
	}
	return value, nil
}

func writtenOut(expr hclsyntax.Expression) bool {
	plain := true
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics { // It returns only what this function does.
		switch node := node.(type) {
		case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.ParenthesesExpr,
			*hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.ObjectConsKeyExpr:
		case *hclsyntax.LiteralValueExpr:
			plain = plain && (node.Val.Type() != cty.Number || node.Val.IsKnown() && InRange(node.Val))
		case *hclsyntax.UnaryOpExpr:
			_, ofLiteral := node.Val.(*hclsyntax.LiteralValueExpr)
			plain = plain && ofLiteral
		default:
			plain = false
		}
		return nil
	})
	return plain
}

// plainJSON is false if a string in the value is a template, or a number is out of range.
func plainJSON(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		switch part.Type() {
		case cty.String:
			if text := part.AsString(); strings.Contains(text, "${") || strings.Contains(text, "%{") {
				return false
			}
		case cty.Number:
			if !InRange(part) {
				return false
			}
		}
	}
	return true
}
