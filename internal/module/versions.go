package module

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/stack"
)

// versions gathers a module's constraints on the engine's version.
type versions struct {
	// required holds every required_version, and inTofuFiles those of them in .tofu files.
	required, inTofuFiles []string
	// compatible holds what OpenTofu's language blocks ask.
	compatible []string
}

func (r *reader) readRequiredVersion(attr *hcl.Attribute) {
	if r.override {
		r.versions.required = nil
	}
	if value, ok := constant(attr.Expr, cty.String); ok {
		r.versions.required = append(r.versions.required, value.AsString())
		if IsTofuOnly(attr.Range.Filename) {
			r.versions.inTofuFiles = append(r.versions.inTofuFiles, value.AsString())
		}
	}
}

func (r *reader) readLanguage(block *hcl.Block) {
	for _, with := range r.content(block.Body, nil, blockOf("compatible_with")).Blocks {
		if attr := r.content(with.Body, []string{"opentofu"}).Attributes["opentofu"]; attr != nil {
			if value, ok := constant(attr.Expr, cty.String); ok {
				r.versions.compatible = append(r.versions.compatible, value.AsString())
			}
		}
	}
}

// of is what an engine must meet. An OpenTofu that knows language blocks takes a required_version
// in a .tf file to be Terraform's.
func (v versions) of(engine stack.Engine) []string {
	if engine == stack.Tofu && len(v.compatible) > 0 {
		return slices.Concat(v.compatible, v.inTofuFiles)
	}
	return v.required
}
