package hclfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxOperators bounds one expression's operators, each of which can deepen its tree.
const maxOperators = 10_000

// maxDigits bounds a number as it is written, for the time to read one grows with its square.
const maxDigits = 1000

// limits are checked before parsing: HCL's parsers recurse without a bound, and a stack overflow
// ends the whole process.
type limits struct{ size, tokens, nesting int }

func (l limits) checkSize(name string, content []byte) error {
	if len(content) > l.size {
		return Place{name, 1}.Errorf("the file is larger than the limit of %d MiB; split it", l.size>>20)
	}
	return nil
}

func (l limits) tooLong(at Place) error {
	return at.Errorf("the file has more than the limit of %d words and signs; split it", l.tokens)
}

func (l limits) tooDeep(at Place) error {
	return at.Errorf("brackets and blocks are nested deeper than the limit of %d", l.nesting)
}

// count tells how many bytes of the content are in the set. Most files hold too few brackets to
// pass a limit, and so need not be scanned twice.
func count(content []byte, set string) (total int) {
	for _, char := range []byte(set) {
		total += bytes.Count(content, []byte{char})
	}
	return total
}

func tooManyDigits(at Place) error {
	return at.Errorf("the number has more than the limit of %d digits", maxDigits)
}

// fewDigits reports whether no number in the content can pass the limit.
func fewDigits(content []byte) bool {
	run := 0
	for _, char := range content {
		if run++; (char < '0' || char > '9') && char != '.' {
			run = 0
		}
		if run > maxDigits {
			return false
		}
	}
	return true
}

type lexer func(content []byte, name string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

func (l limits) checkNative(name string, content []byte, lex lexer) error {
	if len(content) <= l.tokens && count(content, "([{") <= l.nesting && count(content, "[?!+-*/%<>=&|") <= maxOperators && fewDigits(content) {
		return nil
	}
	// A token takes a hundred bytes, so a large file is scanned in growing parts, to refuse it early.
	for size := 64 << 10; ; size *= 2 {
		// What is not valid is the parser's to report.
		tokens, _ := lex(content[:min(size, len(content))], name, hcl.InitialPos)
		if size >= len(content) {
			return l.checkTokens(tokens)
		}
		if err := l.checkTokens(beforeCutComment(tokens)); err != nil {
			return err
		}
	}
}

// beforeCutComment drops the tokens of a /* comment whose end was cut off, which are scanned as code.
func beforeCutComment(tokens hclsyntax.Tokens) hclsyntax.Tokens {
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Type == hclsyntax.TokenSlash && tokens[i].Type == hclsyntax.TokenStar {
			return tokens[:i]
		}
	}
	return tokens
}

func (l limits) checkTokens(tokens hclsyntax.Tokens) error {
	type bracket struct {
		closer    hclsyntax.TokenType
		operators int // How many came before it.
	}
	open, operators := []bracket{{closer: hclsyntax.TokenNil}}, 0
	for i, token := range tokens {
		if i == l.tokens {
			return l.tooLong(At(token.Range))
		}
		if token.Type == hclsyntax.TokenNumberLit && len(token.Bytes) > maxDigits {
			return tooManyDigits(At(token.Range))
		}
		innermost := open[len(open)-1]
		if deepens(token.Type) {
			operators++
		}
		switch closer := closerOf(token.Type); {
		case closer != hclsyntax.TokenNil:
			open = append(open, bracket{closer, operators})
		case token.Type == innermost.closer:
			open, operators = open[:len(open)-1], innermost.operators
		case token.Type == hclsyntax.TokenComma, token.Type == hclsyntax.TokenEqual:
			operators = innermost.operators
		}
		if len(open)-1 > l.nesting {
			return l.tooDeep(At(token.Range))
		}
		if operators > maxOperators {
			return At(token.Range).Errorf("the expression has more than the limit of %d operators", maxOperators)
		}
	}
	return nil
}

func closerOf(token hclsyntax.TokenType) hclsyntax.TokenType {
	switch token {
	case hclsyntax.TokenOBrace:
		return hclsyntax.TokenCBrace
	case hclsyntax.TokenOBrack:
		return hclsyntax.TokenCBrack
	case hclsyntax.TokenOParen:
		return hclsyntax.TokenCParen
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return hclsyntax.TokenTemplateSeqEnd
	}
	return hclsyntax.TokenNil
}

func deepens(token hclsyntax.TokenType) bool {
	switch token {
	case hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl, hclsyntax.TokenQuestion, hclsyntax.TokenBang,
		hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
		hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		return true
	}
	return false
}

func (l limits) checkJSON(name string, content []byte) error {
	if len(content) <= l.tokens && count(content, "[{") <= l.nesting && fewDigits(content) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	here := func() Place { return Place{name, 1 + count(content[:decoder.InputOffset()], "\n")} }
	// The decoder skips the comma or colon that goes with each token.
	for depth, tokens := 0, 0; ; tokens += 2 {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return here().Errorf("the file is not valid JSON")
		}
		if number, _ := token.(json.Number); len(number) > maxDigits {
			return tooManyDigits(here())
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > l.nesting {
			return l.tooDeep(here())
		}
		if tokens > l.tokens {
			return l.tooLong(here())
		}
	}
}
