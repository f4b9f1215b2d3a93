package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"driftless/sources/adopt"
)

func newInitCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a manifest for each root module that has a backend",
		Long: "Writes a driftless.hcl with apply = \"manual\" in each directory under DIR that has a backend\n" +
			"and is no module, template or test fixture. It runs no engine and replaces no file.",
		Args: argsBetween(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			root, err := os.OpenRoot(dir)
			if err != nil {
				return err
			}
			defer root.Close()
			// Read through DirFS: DIR may be part of a repository, and its symlinks may point to the rest.
			findings, err := adopt.Survey(os.DirFS(dir))
			if err == nil && !dryRun {
				err = adopt.Write(root, findings)
			}
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string][]adopt.Finding{"directories": findings})
			}
			a.printFindings(findings, dryRun)
			return nil
		},
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func wrote(dryRun bool) string {
	if dryRun {
		return "Would write"
	}
	return "Wrote"
}

func (a *app) printFindings(findings []adopt.Finding, dryRun bool) {
	section := func(kind adopt.Kind, title string) int {
		group := slices.DeleteFunc(slices.Clone(findings), func(f adopt.Finding) bool { return f.Kind != kind })
		if len(group) > 0 && title != "" {
			a.out.printf("%s\n", a.out.paint(bold, title))
			for _, found := range group {
				a.printFinding(found)
			}
			a.out.printf("\n")
		}
		return len(group)
	}
	roots := section(adopt.Root, wrote(dryRun)+" a manifest in:")
	section(adopt.NoBackend, "Likely root modules without a backend. Bring their state, then add a driftless.hcl:")
	section(adopt.Skipped, "Skipped, though they have a backend. To adopt one, run `driftless init` on that directory:")
	section(adopt.Terragrunt, "Terragrunt units, which are not supported:")
	section(adopt.Unreadable, "Could not be read:")
	a.out.printf("Manifests: %d new. Directories that were managed already: %d.\n", roots, section(adopt.Managed, ""))
	if roots > 0 && !dryRun {
		a.out.printf("Next: run `driftless validate`, commit, and read each first plan.\n")
	}
}

func (a *app) printFinding(found adopt.Finding) {
	detail := found.Reason
	if found.Kind == adopt.Root {
		detail = found.Backend + " backend, the daemon's default engine"
		if found.Engine != "" {
			detail = found.Backend + " backend, " + string(found.Engine)
		}
	}
	if detail != "" {
		detail = "  " + a.out.paint(dim, "("+clean(detail)+")")
	}
	a.out.printf("  %s%s\n", clean(found.Dir), detail)
	for _, warning := range found.Warnings {
		a.out.printf("    %s %s\n", a.out.paint(yellow, "warning:"), clean(warning))
	}
}
