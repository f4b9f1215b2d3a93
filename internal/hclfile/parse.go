// Package hclfile reads HCL strictly and within limits, and reports faults by file and line
// without quoting a value, which may be a secret.
package hclfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
)

// The largest files that are parsed, in bytes.
const (
	// MaxSize bounds a manifest or a configuration file.
	MaxSize = 1 << 20
	// MaxCodeSize bounds one file of a module, which may be generated.
	MaxCodeSize = 16 << 20
)

// Parse parses a manifest or a configuration file. With a syntax error, it returns what did parse too.
func Parse(name string, content []byte) (*hcl.File, error) {
	bounds := limits{size: MaxSize, tokens: 200_000, nesting: 64}
	// The size goes first: cleaned, a file that ReadUpTo cut short could pass for a whole one.
	if err := bounds.checkSize(name, content); err != nil {
		return nil, err
	}
	file, err := parseNative(name, CleanLines(content), bounds)
	if err != nil || utf8.Valid(file.Bytes) {
		return file, err
	}
	// HCL lets some invalid sequences pass in a string, which would not be stored as they are.
	tokens, _ := hclsyntax.LexConfig(file.Bytes, name, hcl.InitialPos) // It has parsed.
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && !utf8.Valid(token.Bytes) {
			return nil, At(token.Range).Errorf("this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return file, nil
}

func codeLimits() limits { return limits{size: MaxCodeSize, tokens: 2_000_000, nesting: 500} }

// ParseCode parses a file of a module: as JSON if its name ends in ".json". Like the engines, it
// reads only UTF-8.
func ParseCode(name string, content []byte) (*hcl.File, error) {
	bounds := codeLimits()
	if err := bounds.checkSize(name, content); err != nil {
		return nil, err
	}
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	if !strings.HasSuffix(name, ".json") {
		return parseNative(name, endLine(content), bounds)
	}
	if err := bounds.checkJSON(name, content); err != nil {
		return nil, err
	}
	file, diags := json.Parse(content, name)
	return file, FirstError(diags)
}

// ParseTemplate parses a string of a module's JSON file, within the limits of such a file.
func ParseTemplate(text string) (hclsyntax.Expression, error) {
	if err := codeLimits().checkNative("", []byte(text), hclsyntax.LexTemplate); err != nil {
		return nil, err
	}
	expr, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
	return expr, FirstError(diags)
}

func parseNative(name string, content []byte, bounds limits) (*hcl.File, error) {
	if err := bounds.checkNative(name, content, hclsyntax.LexConfig); err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
	return file, FirstError(diags)
}
