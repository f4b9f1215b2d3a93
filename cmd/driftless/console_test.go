package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/rig"
)

const held = string(apitest.Held)

// console runs commands against a scripted daemon behind a real socket.
type console struct {
	t      *testing.T
	svc    *apitest.Service
	config string
}

func newConsole(t *testing.T, script apitest.Script) *console {
	dir := t.TempDir()
	c := &console{t: t, svc: apitest.New(script), config: filepath.Join(dir, "config.hcl")}
	// A client needs none of the daemon's secrets, so the one here does not exist.
	rig.Check(t, os.WriteFile(c.config, []byte("data_dir = \".\"\ntoken \"t\" { value = file(\"missing\") }\n"), 0o600))
	listener, err := api.Listen(filepath.Join(dir, "driftless.sock"))
	rig.Check(t, err)
	server := &http.Server{Handler: api.Local(api.Handler(c.svc))}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	t.Cleanup(func() { server.Close() })
	return c
}

type transcript struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (c *console) withConfig(args []string) []string {
	return append([]string{args[0], "--config", c.config}, args[1:]...)
}

// run has no terminal, and a "yes" piped in that must count for nothing.
func (c *console) run(args ...string) transcript {
	var stdout, stderr bytes.Buffer
	code := run(c.t.Context(), newApp(strings.NewReader("yes\n"), &stdout, &stderr), c.withConfig(args))
	return transcript{c.t, args, code, stdout.String(), stderr.String()}
}

// atTerminal runs a command on a pseudo-terminal at which the keys are typed.
func (c *console) atTerminal(keys string, args ...string) transcript {
	keyboard, terminal, err := pty.Open()
	rig.Check(c.t, err)
	defer keyboard.Close()
	shown := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(keyboard) // Linux ends it with an error once the terminal is closed.
		shown <- all
	}()
	fmt.Fprint(keyboard, keys)
	code := run(c.t.Context(), newApp(terminal, terminal, terminal), c.withConfig(args))
	terminal.Close()
	return transcript{t: c.t, args: args, code: code, stdout: string(<-shown)}
}

// expect takes texts that must be printed in this order or, after a "!", nowhere.
func (r transcript) expect(code int, texts ...string) transcript {
	r.t.Helper()
	all := r.stdout + r.stderr
	if r.code != code {
		r.t.Errorf("%q ended with %d, not %d:\n%s", r.args, r.code, code, all)
	}
	rest := all
	for _, text := range texts {
		ok := false
		if bare, absent := strings.CutPrefix(text, "!"); absent {
			ok = !strings.Contains(all, bare)
		} else {
			_, rest, ok = strings.Cut(rest, text)
		}
		if !ok {
			r.t.Fatalf("%q: want %q in:\n%s", r.args, text, all)
		}
	}
	return r
}

// called checks the arguments of every call of a method so far, as %v prints them.
func (c *console) called(method string, want ...string) {
	c.t.Helper()
	var got []string
	for _, call := range c.svc.Calls(method) {
		got = append(got, fmt.Sprint(call.Args))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("%s was called with %q, not %q", method, got, want)
	}
}
