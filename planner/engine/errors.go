package engine

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"driftless/internal/stack"
)

// Error is a failed command. Its message may hold secrets.
type Error struct {
	Message string
	// Killed is set if the engine did not end by itself, and so may not have saved its state.
	Killed bool
}

func (e *Error) Error() string { return e.Message }

// Killed reports whether a command failed because the engine was killed or crashed.
func Killed(err error) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Killed
}

var (
	exitLine   = regexp.MustCompile(`^exit status \d+\n+`)
	sourceLine = regexp.MustCompile(`(?m)^\s+\d+: .*\n?`)
	place      = regexp.MustCompile(`(?m)^\s+on (.+) line (\d+).*:$`)
	lockError  = regexp.MustCompile(`^(Error acquiring the state lock|Error locking state)`)
	hcpLock    = regexp.MustCompile(`\(lock\s+ID:\s+"([^"]+)"\)`)
	pgLock     = regexp.MustCompile(`Workspace\s+is\s+already\s+locked:|locked\s+for\s+workspace\s+creation:`)
	lockField  = regexp.MustCompile(`(?m)^\s+(ID|Operation|Who|Created):[ \t]+(.*)$`)
)

// fromProse shortens the errors of a command that has no JSON form. Quoted source lines are
// dropped, for they can hold secrets.
func fromProse(text string) string {
	text = exitLine.ReplaceAllString(text, "")
	text = place.ReplaceAllString(sourceLine.ReplaceAllString(text, ""), "$1:$2:")
	_, diagnostic, found := strings.Cut(text, "Error: ")
	if !found {
		return text
	}
	summary, detail, _ := strings.Cut(diagnostic, "\n")
	if detail = strings.TrimSpace(detail); detail == "" {
		return summary
	}
	return summary + ": " + detail
}

// unknownHolder stands for the holder of a lock whose backend does not name one.
const unknownHolder = "another run"

// HeldLock returns the lock that a command failed to take, or nil. The engines tell of a lock's
// holder only in prose, which has been the same since Terraform 0.9.
func HeldLock(err error) *stack.Lock {
	// Only the engine's own first words count: a hook or a provisioner may run an engine too.
	failure, ok := errors.AsType[*Error](err)
	if !ok || !lockError.MatchString(failure.Message) {
		return nil
	}
	cause, info, found := strings.Cut(failure.Message, "Lock Info:")
	if !found {
		return nil
	}
	// HCP Terraform and PostgreSQL describe the lock that was asked for, and not the one that is held.
	if id := hcpLock.FindStringSubmatch(cause); id != nil {
		return &stack.Lock{ID: id[1], Who: unknownHolder}
	}
	if pgLock.MatchString(cause) {
		return &stack.Lock{Who: unknownHolder}
	}
	var lock stack.Lock
	for _, field := range lockField.FindAllStringSubmatch(info, -1) {
		switch value := strings.TrimSpace(field[2]); field[1] {
		case "ID":
			lock.ID = value
		case "Operation":
			lock.Operation = value
		case "Who":
			lock.Who = value
		case "Created":
			// A time that cannot be read stays zero, which proves the lock to be nobody's own.
			lock.Created, _ = time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", value)
		}
	}
	return &lock
}
