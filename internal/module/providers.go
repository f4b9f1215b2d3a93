package module

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"driftless/internal/hclfile"
)

func (r *reader) readRequiredProviders(block *hcl.Block) {
	attrs, diags := block.Body.JustAttributes()
	r.diags = append(r.diags, diags...)
	for name, attr := range attrs {
		needs := map[string]string{}
		items, diags := hcl.ExprMap(attr.Expr)
		if diags.HasErrors() { // The old form is a version alone.
			needs["version"] = r.canonical(attr.Expr)
		}
		for _, item := range items {
			needs[strings.Trim(r.canonical(item.Key), `"`)] = r.canonical(item.Value)
		}
		r.init["provider "+name] = needs["source"] + " " + needs["version"]
	}
}

// canonical is an expression's value, whatever its layout, or else its text.
func (r *reader) canonical(expr hcl.Expression) string {
	if value, err := hclfile.EvalJSON(expr, nil); err == nil {
		return string(value)
	}
	return r.text(expr.Range())
}

func (r *reader) readProvider(block *hcl.Block) {
	name := block.Labels[0]
	r.module.Providers = append(r.module.Providers, name)
	r.providers["provider."+name] = name
	if attr := r.content(block.Body, []string{"version"}).Attributes["version"]; attr != nil {
		r.init["provider version "+name+" "+r.canonical(attr.Expr)] = ""
	}
}

// readProviderUse notes the provider that a block names or, by its type, implies.
func (r *reader) readProviderUse(block *hcl.Block) {
	key := fmt.Sprint(block.Type, block.Labels)
	if len(block.Labels) == 0 {
		key = block.DefRange.String()
	} else if _, known := r.providers[key]; !known {
		r.providers[key], _, _ = strings.Cut(block.Labels[0], "_")
	}
	if attr := r.content(block.Body, []string{"provider"}).Attributes["provider"]; attr != nil {
		reference := strings.Trim(r.text(attr.Expr.Range()), `"${}`)
		r.providers[key], _, _ = strings.Cut(reference, ".")
	}
}
