package hclfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// At is the place where a range starts.
func At(r hcl.Range) Place { return Place{r.Filename, r.Start.Line} }

// Errorf makes an *Error at the place.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// Error is a fault at a place in a file.
type Error struct {
	Place
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// CallError is a function's error that is safe to show. Any other is left out of the message,
// for functions quote their arguments.
type CallError string

func (e CallError) Error() string { return string(e) }

// FirstError is the first error among the diagnostics, or nil. Those after it are mostly its echoes.
func FirstError(diags hcl.Diagnostics) error {
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		if diag.Subject == nil {
			return errors.New(describe(diag))
		}
		return &Error{At(*diag.Subject), describe(diag)}
	}
	return nil
}

// describe words a diagnostic, leaving out the details in which HCL quotes a value.
func describe(diag *hcl.Diagnostic) string {
	switch diag.Summary {
	case "Unknown variable", "Variables not allowed":
		// The name may well be a secret that lacks its quotes.
		return "this name cannot be used here; if it is text, put it in double quotes"
	case "Duplicate object key", "Invalid JSON keyword":
		return diag.Summary
	case "Call to unknown function":
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallUnknownDiagExtra](diag); ok && slices.Contains([]string{"env", "file"}, call.CalledFunctionName()) {
			return call.CalledFunctionName() + "() cannot be used here; put the value in a credential set, in the daemon's configuration"
		}
	case "Invalid function argument", "Error in function call":
		call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag)
		if !ok {
			return diag.Summary
		}
		if safe, ok := errors.AsType[CallError](call.FunctionCallError()); ok {
			return fmt.Sprintf("%s(): %s", call.CalledFunctionName(), safe)
		}
		return fmt.Sprintf("%s() cannot take these arguments", call.CalledFunctionName())
	}
	return strings.TrimSuffix(diag.Summary+": "+strings.Join(strings.Fields(diag.Detail), " "), ": ")
}

// Nearest is the candidate that is spelled most like the word.
func Nearest(word string, candidates []string) string {
	const longest = 64 // Comparing is quadratic, and no key is this long.
	word = strings.ToLower(word[:min(len(word), longest)])
	var nearest string
	best := -1.0
	for _, candidate := range candidates {
		if score := levenshtein.Match(word, candidate, nil); score > best {
			nearest, best = candidate, score
		}
	}
	return nearest
}
