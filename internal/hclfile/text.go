package hclfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean decodes a file as its byte order mark says and turns CRLF into LF, so that one saved on
// Windows gives the same values, heredocs included.
func Clean(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // It replaces what it cannot decode.
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}

// CleanLines is Clean for a file of settings, and ends every line with LF. With CR alone, a comment
// would swallow the rest of the file without a word; with no last ending, a heredoc would not close.
func CleanLines(content []byte) []byte {
	return endLine(bytes.ReplaceAll(Clean(content), []byte("\r"), []byte("\n")))
}

func endLine(content []byte) []byte { return append(bytes.TrimSuffix(content, []byte("\n")), '\n') }

// ReadUpTo reads at most one byte more than limit: enough to tell that a file is too large.
func ReadUpTo(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, limit+1))
}
