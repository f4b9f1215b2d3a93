// Package hclfile reads HCL strictly and within limits, and reports faults by file and line
// without quoting a value, which may be a secret.
package hclfile

import (
	"bytes"
	"io"
	"strings"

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

// Clean drops a byte order mark and turns CRLF into LF, so that a file saved on Windows gives the
// same values, heredocs included.
func Clean(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
}

// CleanLines is Clean for a file of settings, and ends every line with LF. With CR alone, a comment
// would swallow the rest of the file without a word; with no last ending, a heredoc would not close.
func CleanLines(content []byte) []byte {
	content = bytes.ReplaceAll(Clean(content), []byte("\r"), []byte("\n"))
	return append(bytes.TrimSuffix(content, []byte("\n")), '\n')
}

// ReadUpTo reads at most one byte more than limit: enough to tell that a file is too large.
func ReadUpTo(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, limit+1))
}

// Parse parses a manifest or a configuration file.
func Parse(name string, content []byte) (*hcl.File, error) {
	return parseNative(name, CleanLines(content), limits{size: MaxSize, tokens: 200_000, nesting: 64})
}

// ParseCode parses a file of a module: as JSON if its name ends in ".json".
func ParseCode(name string, content []byte) (*hcl.File, error) {
	bounds := limits{size: MaxCodeSize, tokens: 2_000_000, nesting: 500}
	if !strings.HasSuffix(name, ".json") {
		return parseNative(name, content, bounds)
	}
	if err := bounds.checkSize(name, content); err != nil {
		return nil, err
	}
	content = Clean(content)
	if err := bounds.checkJSON(name, content); err != nil {
		return nil, err
	}
	file, diags := json.Parse(content, name)
	return file, FirstError(diags)
}

func parseNative(name string, content []byte, bounds limits) (*hcl.File, error) {
	if err := bounds.checkSize(name, content); err != nil {
		return nil, err
	}
	content = Clean(content)
	// A heredoc's closing marker counts only when a newline follows it.
	if !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	if err := bounds.checkNative(name, content); err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
	return file, FirstError(diags)
}
