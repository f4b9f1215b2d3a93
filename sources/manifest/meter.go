package manifest

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
)

// A few nested loops or templates can compute gigabytes, so evaluation has a budget, in bytes.
const (
	budget     = 32 << 20
	valueCost  = 32
	overBudget = "the values computed here pass the limit of 32 MiB"
)

// metered is an expression that pays for its value, and fails once the budget is spent.
type metered struct {
	hclsyntax.Expression
	left *int
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if *m.left < 0 {
		return m.refuse(overBudget)
	}
	value, diags := m.Expression.Value(ctx)
	if diags.HasErrors() {
		// In a loop each round would add its own.
		*m.left -= budget / 1000
		return value, diags[:1]
	}
	*m.left -= m.Range().End.Byte - m.Range().Start.Byte
	if !m.pay(value) {
		return m.refuse("a number is infinite or out of range")
	}
	if *m.left < 0 {
		return m.refuse(overBudget)
	}
	return value, diags
}

func (m metered) refuse(why string) (cty.Value, hcl.Diagnostics) {
	return cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: why, Subject: m.Range().Ptr()}}
}

// pay takes a value's size from the budget, and reports whether its numbers are in range.
func (m metered) pay(value cty.Value) bool {
	*m.left -= valueCost
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		*m.left -= len(value.AsString())
	case value.Type() == cty.Number:
		return hclfile.InRange(value)
	case value.CanIterateElements():
		for key, element := range value.Elements() {
			if key.Type() == cty.String {
				*m.left -= len(key.AsString())
			}
			if *m.left < 0 {
				break
			}
			if !m.pay(element) {
				return false
			}
		}
	}
	return true
}

// meter puts everything under the node that can repeat or copy a value on one budget, and returns
// what wraps another expression in it. References are hidden from Variables afterwards.
func meter(root hclsyntax.Node) func(hclsyntax.Expression) hclsyntax.Expression {
	var slots []*hclsyntax.Expression
	all := func(list []hclsyntax.Expression) {
		for i := range list {
			slots = append(slots, &list[i])
		}
	}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics { // It returns only what this function does.
		switch node := node.(type) {
		case *hclsyntax.ForExpr:
			slots = append(slots, &node.CollExpr, &node.KeyExpr, &node.ValExpr, &node.CondExpr)
		case *hclsyntax.BinaryOpExpr:
			slots = append(slots, &node.LHS, &node.RHS)
		case *hclsyntax.ConditionalExpr:
			slots = append(slots, &node.TrueResult, &node.FalseResult)
		case *hclsyntax.FunctionCallExpr:
			all(node.Args)
		case *hclsyntax.TupleConsExpr:
			for i, item := range node.Exprs {
				if _, isNumber := item.(*hclsyntax.LiteralValueExpr); isNumber {
					slots = append(slots, &node.Exprs[i])
				}
			}
		case *hclsyntax.ObjectConsExpr:
			for i, item := range node.Items {
				if _, isNumber := item.ValueExpr.(*hclsyntax.LiteralValueExpr); isNumber {
					slots = append(slots, &node.Items[i].ValueExpr)
				}
			}
		case *hclsyntax.TemplateExpr:
			if !node.IsStringLiteral() {
				all(node.Parts)
			}
		}
		return nil
	})
	left := budget
	wrap := func(expr hclsyntax.Expression) hclsyntax.Expression { return metered{expr, &left} }
	for _, slot := range slots {
		if *slot != nil {
			*slot = wrap(*slot)
		}
	}
	return wrap
}

func meterExpression(expr hclsyntax.Expression) hcl.Expression { return meter(expr)(expr) }
