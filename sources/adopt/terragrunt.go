package adopt

import (
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"driftless/internal/hclfile"
)

// linkUnit marks the code that a Terragrunt unit runs. Such code often has an empty backend
// block, for Terragrunt to fill, and is no root module without it.
func (r *repository) linkUnit(unit *directory) {
	for _, parent := range r.above(unit) {
		parent.holdsUnits = true
	}
	file, err := hclfile.Parse(terragruntFile, r.read(unit, terragruntFile))
	if err != nil {
		return
	}
	// Here "/" stands for the repository's root.
	ctx := &hcl.EvalContext{Functions: map[string]function.Function{
		"get_repo_root": returning("/"), "get_path_to_repo_root": returning("/"), "get_terragrunt_dir": returning("."),
	}}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		attr := block.Body.Attributes["source"]
		if block.Type != "terraform" || attr == nil {
			continue
		}
		value, diags := attr.Expr.Value(ctx)
		if diags.HasErrors() || value.IsNull() || value.Type() != cty.String {
			continue
		}
		source, from := value.AsString(), unit.path
		if path.IsAbs(source) {
			from = "."
		}
		if used := r.byPath[path.Join(from, source)]; used != nil {
			used.terragruntUse = true
		}
	}
}

func returning(text string) function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(cty.String),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) { return cty.StringVal(text), nil },
	})
}
