package forge

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"driftless/internal/line"
)

// State is how a commit stands, in the terms that all forges share.
type State string

// The states.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
)

// Status is one line among a commit's checks. A later one of the same Name replaces it.
type Status struct {
	Commit      string `json:"commit"`
	Name        string `json:"name"`
	State       State  `json:"state"`
	Description string `json:"description"`
	URL         string `json:"url"`
}

// The strictest limits among the forges, in characters.
const (
	maxDescription = 140
	maxName        = 255
	maxURL         = 255
)

func (s Status) fitted() Status {
	s.Description = narrow(line.Fit(s.Description, maxDescription))
	if name := narrow(line.Fit(s.Name, maxName)); name != s.Name { // Two stacks must not come to share a name.
		s.Name = fmt.Sprintf("%s %.4x", line.Fit(name, maxName-9), sha256.Sum256([]byte(s.Name)))
	}
	if len(s.URL) > maxURL {
		s.URL = ""
	}
	return s
}

// narrow replaces the characters that take four bytes, such as emoji, which GitHub refuses.
func narrow(text string) string {
	return strings.Map(func(r rune) rune {
		if utf8.RuneLen(r) == utf8.UTFMax {
			return utf8.RuneError
		}
		return r
	}, text)
}

// optional leaves an empty text out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
