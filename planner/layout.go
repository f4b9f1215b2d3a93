package planner

import (
	"path/filepath"

	"driftless/internal/stack"
)

// Layout is the data directory, and names the places in it that runs use.
type Layout string

func (l Layout) join(names ...string) string {
	return filepath.Join(append([]string{string(l)}, names...)...)
}

// Homes holds every stack's Home.
func (l Layout) Homes() string { return l.join("stacks") }

// Home holds a stack's code, work tree and engine data. It goes when the stack is dropped.
func (l Layout) Home(id stack.ID) string { return filepath.Join(l.Homes(), id.Slug()) }

// Archive is the tar file of one version of a stack's input files.
func (l Layout) Archive(id stack.ID, digest string) string {
	return filepath.Join(l.Home(id), "code", digest+".tar")
}

// State holds a stack's local state. Nothing ever removes it.
func (l Layout) State(id stack.ID) string { return l.join("state", id.Slug()) }

// Log is one run's log.
func (l Layout) Log(run stack.RunID) string { return l.join("logs", string(run)+".log") }

// Providers is the store of providers.
func (l Layout) Providers() string { return l.join("providers") }

// Schemas is the accelerator's cache.
func (l Layout) Schemas() string { return l.join("schemas") }

// Temp holds previews and states in transit. It is emptied at each start.
func (l Layout) Temp() string { return l.join("tmp") }
