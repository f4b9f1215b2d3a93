package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	file, ok := a.stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// confirm returns nil if a person answers yes. Piped text is never an answer.
func (a *app) confirm(ctx context.Context, question string) error {
	if !a.interactive() {
		return errors.New("nothing was changed: there is no terminal to ask at; add --yes to go ahead")
	}
	a.err.printf("\n%s [y/N] ", a.err.paint(bold, clean(question)))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // The end of input is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return fmt.Errorf("nothing was changed: %w", ctx.Err())
	case line := <-answer:
		if line != "y" && line != "yes" {
			return errors.New("nothing was changed")
		}
		return nil
	}
}

// talk is where a command shows things on its way to the result: with --json, not among the data.
func (a *app) talk() *screen {
	if a.json {
		return a.err
	}
	return a.out
}
