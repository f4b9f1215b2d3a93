package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"driftless/sources/manifest"
)

func newInputsCommand(a *app) *cobra.Command {
	reader := &checkoutReader{app: a}
	return reader.withFlags(&cobra.Command{
		Use:   "inputs DIR",
		Short: "List the files that decide a stack's plan",
		Long: "Lists the input files of the stack in DIR, and its manifest, from the top of the checkout.\n" +
			"For a directory of several stacks, it lists those of all.",
		Args: argsBetween(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			c, place, err := reader.read(args[0])
			if err != nil {
				return err
			}
			files, err := c.inputsOf(place)
			if err != nil {
				return err
			}
			return printLines(a, "inputs", files)
		},
	})
}

func (c *checkout) inputsOf(dir string) (files []string, err error) {
	for _, broken := range c.Broken {
		if broken.Dir == dir {
			return nil, broken.Err
		}
	}
	for _, s := range c.Stacks {
		if s.Spec.Dir == dir {
			files, err = append(files, c.Inputs(s)...), cmp.Or(err, s.Err)
		}
	}
	switch {
	case len(files) == 0 && c.HasManifest(dir):
		return nil, fmt.Errorf("%s is not among the source's paths", dir)
	case len(files) == 0:
		return nil, fmt.Errorf("%s has no %s; name a stack's directory", dir, manifest.FileName)
	}
	slices.Sort(files)
	return slices.Compact(files), err
}
