package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// screen is one output stream, which is coloured if it is a terminal.
type screen struct {
	io.Writer
	terminal bool
	coloured bool
}

func newScreen(w io.Writer) *screen {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{Writer: w, terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == ""}
}

// printf writes as it is told: text from a repository or a daemon goes through clean first.
func (s *screen) printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

// colour is the parameter of a terminal's escape sequence.
type colour string

const (
	plain   colour = ""
	bold    colour = "1"
	dim     colour = "2"
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	magenta colour = "35"
	cyan    colour = "36"
)

func (s *screen) paint(c colour, text string) string {
	if !s.coloured || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// clean makes text harmless on one line of a terminal: what could move the cursor, retitle the
// window or reorder the line is spelled out as an escape.
func clean[T ~string](text T) string { return escapeControls(string(text), "") }

// cleanLines is clean for text that has lines and tabs of its own.
func cleanLines(text string) string {
	return escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func escapeControls(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
