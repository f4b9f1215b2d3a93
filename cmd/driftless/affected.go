package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"driftless/sources/tree"
)

func newAffectedCommand(a *app) *cobra.Command {
	reader := &checkoutReader{app: a}
	return reader.withFlags(&cobra.Command{
		Use:   "affected PATH...",
		Short: "List the stacks that a change to these files would plan again",
		Long: "Lists, a name a line, the stacks that adding, changing or deleting these files would plan again.\n" +
			"Run it in the checkout. A file need not exist, and a directory stands for all that it holds.",
		Example: "  git diff -z --name-only --no-renames main | xargs -0 driftless affected",
		RunE: func(_ *cobra.Command, args []string) error {
			c, here, err := reader.read(".")
			if err != nil {
				return err
			}
			paths := make([]string, len(args))
			for i, arg := range args {
				if paths[i], err = c.placeOf(here, arg); err != nil {
					return err
				}
			}
			ids := c.Affected(paths)
			// A broken manifest hides what its stacks read, so only their own directories can count.
			for _, broken := range c.Broken {
				a.err.trouble(string(broken.ID), broken.Err.Error())
				if slices.ContainsFunc(paths, func(name string) bool { return tree.Within(name, broken.Dir) }) {
					ids = append(ids, broken.ID)
				}
			}
			slices.Sort(ids)
			return printLines(a, "stacks", slices.Compact(ids))
		},
	})
}

// placeOf gives a path, as typed in the directory here, from the top of the checkout.
func (c *checkout) placeOf(here, typed string) (string, error) {
	name := typed
	if !filepath.IsAbs(name) {
		name = filepath.Join(c.root, here, name)
	} else if dir, err := realPath(filepath.Dir(name)); err == nil {
		name = filepath.Join(dir, filepath.Base(name))
	}
	place, err := filepath.Rel(c.root, name)
	if err != nil || tree.Leaves(place) {
		return "", fmt.Errorf("%s is outside the checkout at %s; run this in the checkout that holds it", typed, c.root)
	}
	return place, nil
}
