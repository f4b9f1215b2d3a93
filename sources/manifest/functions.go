package manifest

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"driftless/internal/hclfile"
)

// Functions are those that a manifest may call. All are pure. Those that can make much from
// little (range, setproduct, format, indent) are left out, or have their result bounded first.
func Functions() map[string]function.Function {
	return map[string]function.Function{
		"can":        tryfunc.CanFunc,
		"compact":    stdlib.CompactFunc,
		"concat":     stdlib.ConcatFunc,
		"contains":   stdlib.ContainsFunc,
		"element":    stdlib.ElementFunc,
		"flatten":    stdlib.FlattenFunc,
		"join":       bounded(stdlib.JoinFunc, joinGrowth),
		"jsondecode": stdlib.JSONDecodeFunc,
		"jsonencode": stdlib.JSONEncodeFunc,
		"keys":       stdlib.KeysFunc,
		"lookup":     lookup(),
		"lower":      stdlib.LowerFunc,
		"merge":      stdlib.MergeFunc,
		"slice":      stdlib.SliceFunc,
		"sort":       stdlib.SortFunc,
		"split":      bounded(stdlib.SplitFunc, splitGrowth),
		"tobool":     stdlib.MakeToFunc(cty.Bool),
		"tonumber":   stdlib.MakeToFunc(cty.Number),
		"tostring":   stdlib.MakeToFunc(cty.String),
		"trimprefix": stdlib.TrimPrefixFunc,
		"trimspace":  stdlib.TrimSpaceFunc,
		"trimsuffix": stdlib.TrimSuffixFunc,
		"try":        tryfunc.TryFunc,
		"upper":      stdlib.UpperFunc,
		"values":     stdlib.ValuesFunc,
	}
}

// lookup takes null for a default, as the engines' does and the library's does not.
func lookup() function.Function {
	params := stdlib.LookupFunc.Params()
	params[2].AllowNull, params[2].AllowDynamicType = true, true
	return function.New(&function.Spec{
		Params: params, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[2].IsNull() {
				return stdlib.LookupFunc.Call(args)
			}
			if kind := args[0].Type(); !kind.IsObjectType() && !kind.IsMapType() {
				return cty.NilVal, hclfile.CallError("its first argument must be a map")
			}
			if found, missing := hcl.Index(args[0], args[1], nil); !missing.HasErrors() {
				return found, nil
			}
			return args[2], nil
		},
	})
}

func joinGrowth(args []cty.Value) (bytes int) {
	for _, list := range args[1:] {
		bytes += len(args[0].AsString()) * list.LengthInt()
	}
	return bytes
}

func splitGrowth(args []cty.Value) int {
	return valueCost * strings.Count(args[1].AsString(), args[0].AsString())
}

// bounded refuses a call whose result would pass the budget.
func bounded(inner function.Function, growth func(args []cty.Value) int) function.Function {
	return function.New(&function.Spec{
		Params: inner.Params(), VarParam: inner.VarParam(), Type: inner.ReturnTypeForValues,
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if growth(args) > budget {
				return cty.NilVal, hclfile.CallError(overBudget)
			}
			return inner.Call(args)
		},
	})
}
