package main

import (
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"driftless/daemon/config"
	"driftless/internal/stack"
	"driftless/sources"
	"driftless/sources/manifest"
	"driftless/sources/tree"
)

// validation is what `validate` found.
type validation struct {
	// Stacks names those that are valid.
	Stacks   []stack.ID `json:"stacks"`
	Problems []problem  `json:"problems"`
}

type problem struct {
	Stack   stack.ID `json:"stack"`
	Dir     string   `json:"dir"`
	Message string   `json:"message"`
}

func newValidateCommand(a *app) *cobra.Command {
	reader := &checkoutReader{app: a}
	return reader.withFlags(&cobra.Command{
		Use:   "validate [DIR]",
		Short: "Check the manifests under a directory, and with --config that file too",
		Long: "Checks each manifest under DIR, the modules and files that it names, and its dependencies.\n" +
			"It runs no engine and fetches no remote module. With --config and no DIR, outside a git\n" +
			"checkout, it checks only the configuration.",
		Args: argsBetween(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			found, err := validate(reader, args)
			if err != nil {
				return err
			}
			return a.printValidation(found)
		},
	})
}

func validate(reader *checkoutReader, args []string) (validation, error) {
	found := validation{Stacks: []stack.ID{}, Problems: []problem{}}
	configured := reader.app.configPath != ""
	if here, _ := realPath("."); configured && len(args) == 0 && gitRoot(here) == "" {
		_, err := config.Load(reader.app.configPath)
		return found, err
	}
	dir := append(args, ".")[0]
	c, place, err := reader.read(dir)
	if err != nil {
		return found, err
	}
	for _, broken := range c.Broken {
		if tree.Within(broken.Dir, place) {
			found.Problems = append(found.Problems, problem{broken.ID, broken.Dir, broken.Err.Error()})
		}
	}
	for i, s := range c.Stacks {
		if !tree.Within(s.Spec.Dir, place) {
			continue
		}
		if err := c.fault(s, c.Stacks[max(0, i-1):min(i+2, len(c.Stacks))]); err != nil {
			found.Problems = append(found.Problems, problem{s.Spec.ID, s.Spec.Dir, err.Error()})
		} else {
			found.Stacks = append(found.Stacks, s.Spec.ID)
		}
	}
	if !configured && len(found.Stacks)+len(found.Problems) == 0 {
		return found, fmt.Errorf("there is no %s under %s; write some with `driftless init`", manifest.FileName, dir)
	}
	return found, nil
}

// fault is why the daemon would fail a stack. Stacks are sorted by ID, so a rival for its name is a neighbour.
func (c *checkout) fault(s sources.Stack, neighbours []sources.Stack) error {
	file := path.Join(s.Spec.Dir, manifest.FileName)
	for _, other := range neighbours {
		if other.Spec.ID == s.Spec.ID && other.Spec.Dir != s.Spec.Dir {
			return fmt.Errorf("%s: %s claims the name %s too; rename one of them", file, other.Spec.Dir, s.Spec.ID)
		}
	}
	for _, set := range s.Spec.Credentials {
		if c.source != nil && !slices.Contains(c.source.Credentials, set) {
			return fmt.Errorf("%s: source %s does not allow the credentials %q; add them to its credentials", file, c.source.Name, set)
		}
	}
	return s.Err
}

func (a *app) printValidation(found validation) error {
	if a.json {
		if err := a.printJSON(found); err != nil {
			return err
		}
	} else {
		for _, p := range found.Problems {
			a.err.trouble(string(p.Stack), p.Message)
		}
		if a.configPath != "" {
			a.out.printf("The configuration is valid.\n")
		}
		a.out.printf("Stacks: %d valid, %d with problems.\n", len(found.Stacks), len(found.Problems))
	}
	if len(found.Problems) > 0 {
		return exitError(exitFailure)
	}
	return nil
}
