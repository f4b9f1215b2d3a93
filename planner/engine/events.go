package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"driftless/internal/lines"
	"driftless/internal/stack"
)

// Event is one line of the engine's machine-readable output.
type Event struct {
	Type       string             `json:"type"`
	Message    string             `json:"@message"`
	Diagnostic *tfjson.Diagnostic `json:"diagnostic"`
	Hook       struct {
		Resource struct {
			Address stack.Address `json:"addr"`
		} `json:"resource"`
		Action string `json:"action"`
		ID     string `json:"id_value"`
	} `json:"hook"`
}

// Creating reports whether the event tells of an object being made, or having been.
func (ev Event) Creating() bool {
	return strings.HasPrefix(ev.Type, "apply_") && (ev.Hook.Action == "create" || ev.Hook.Action == "replace")
}

// Report is what a plan or an apply said.
type Report struct {
	errors []string
	// MissingSchema is set by the warning that the engine gives, exiting 0, for a type that its
	// provider does not know.
	MissingSchema bool
}

// follow returns a writer that logs the engine's events as text and passes them to observe.
func (r *Report) follow(log io.Writer, observe func(Event)) *lines.Writer {
	return lines.NewWriter(func(line string) {
		var ev Event
		if !strings.HasPrefix(line, `{"`) {
			fmt.Fprintln(log, line)
			return
		}
		// An event is never logged whole, for it can hold values. A field of another type is skipped, such
		// as the action of Terraform's action blocks, and the rest is still read.
		_ = json.Unmarshal([]byte(line), &ev)
		if observe != nil {
			observe(ev)
		}
		if ev.Diagnostic == nil {
			fmt.Fprintln(log, ev.Message)
			return
		}
		text := describe(ev.Diagnostic)
		fmt.Fprintf(log, "%s: %s\n", ev.Diagnostic.Severity, text)
		if ev.Diagnostic.Severity == tfjson.DiagnosticSeverityError {
			r.errors = append(r.errors, text)
		}
		r.MissingSchema = r.MissingSchema || strings.HasPrefix(ev.Diagnostic.Summary, "Missing resource schema")
	})
}

// describe leaves out the diagnostic's snippet, which quotes source and values.
func describe(d *tfjson.Diagnostic) string {
	text := d.Summary
	if d.Range != nil && d.Range.Filename != "" {
		text = fmt.Sprintf("%s:%d: %s", d.Range.Filename, d.Range.Start.Line, text)
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

// explain gives a failure the diagnostics as its message: with JSON output it has none of its own.
func (r *Report) explain(err error) error {
	var failure *Error
	if errors.As(err, &failure) && len(r.errors) > 0 {
		failure.Message = strings.Join(r.errors, "\n")
	}
	return err
}
