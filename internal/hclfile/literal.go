package hclfile

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Literal writes a value as HCL that evaluates to that value. It is hclwrite.TokensForValue with
// two holes closed: a map whose first key is "for" would start a loop, and the text "$${" would
// come back as "$$${".
func Literal(value cty.Value) hclwrite.Tokens {
	tokens := hclwrite.TokensForValue(value)
	for _, token := range tokens {
		switch {
		case token.Type == hclsyntax.TokenIdent && string(token.Bytes) == "for":
			token.Bytes = []byte(`"for"`)
		case token.Type == hclsyntax.TokenQuotedLit:
			token.Bytes = bytes.ReplaceAll(token.Bytes, []byte(`$$${`), []byte(`$\u0024{`))
			token.Bytes = bytes.ReplaceAll(token.Bytes, []byte(`%%%{`), []byte(`%\u0025{`))
		}
	}
	return tokens
}
