package main

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"driftless/daemon/api"
)

// app is what every command shares: the standard streams and the global flags.
type app struct {
	stdin io.Reader
	// out carries data, and err everything that is said to a person.
	out, err *screen

	configPath string
	server     string
	json       bool
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, out: newScreen(stdout), err: newScreen(stderr)}
}

// withJSON gives a command that prints data the flag --json, which sets a.json.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

// printJSON writes a command's data for a script.
func (a *app) printJSON(value any) error {
	text, err := api.Marshal(value, jsontext.WithIndent("  "), jsontext.EscapeForHTML(false))
	if err == nil {
		_, err = a.out.Write(append(text, '\n'))
	}
	return err
}
