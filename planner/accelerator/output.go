package accelerator

import (
	"bytes"
	"strings"
)

const outputLimit = 16 << 10

// firstLine hands on the first line that is written to it, and drops the rest.
type firstLine struct {
	line chan string
	text []byte
	sent bool
}

func newFirstLine() *firstLine { return &firstLine{line: make(chan string, 1)} }

func (f *firstLine) Write(data []byte) (int, error) {
	if !f.sent {
		part, _, whole := bytes.Cut(data, []byte("\n"))
		f.text = append(f.text, part...)
		if f.sent = whole || len(f.text) > outputLimit; f.sent {
			f.line <- string(f.text)
		}
	}
	return len(data), nil
}

// crashReport keeps a provider's stderr from a panic on. What comes before is its debug log, which
// can quote whole requests, and which the engines do not show either.
type crashReport struct {
	lineStart []byte // Enough of the current line to tell whether a panic begins.
	report    []byte
}

func (c *crashReport) Write(data []byte) (int, error) {
	const panicked, fatal = "panic: ", "fatal error: "
	for part := range bytes.Lines(data) {
		before := len(c.lineStart)
		c.lineStart = append(c.lineStart, part[:min(len(part), len(fatal)-before)]...)
		if c.report == nil && (bytes.HasPrefix(c.lineStart, []byte(panicked)) || bytes.HasPrefix(c.lineStart, []byte(fatal))) {
			c.report = append([]byte{}, c.lineStart[:before]...)
		}
		if c.report != nil {
			c.report = append(c.report, part[:min(len(part), outputLimit-len(c.report))]...)
		}
		if part[len(part)-1] == '\n' {
			c.lineStart = c.lineStart[:0]
		}
	}
	return len(data), nil
}

func (c *crashReport) String() string { return strings.TrimSpace(string(c.report)) }
