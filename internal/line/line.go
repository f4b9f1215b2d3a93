// Package line fits text from elsewhere onto one line of a message.
package line

import (
	"strings"
	"unicode"
)

// Fit returns the text as one line of at most limit characters, ending in "…" if it was cut. Line
// breaks become spaces, and so does all that does not print, such as escapes and direction marks.
func Fit(text string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}
