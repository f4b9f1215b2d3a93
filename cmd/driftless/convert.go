package main

import (
	"os"
	"path"

	"github.com/spf13/cobra"

	"driftless/sources/convert"
)

func newConvertCommand(a *app) *cobra.Command {
	var options convert.Options
	var out string
	var dryRun bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "convert FILE...",
		Short: "Turn another controller's YAML into manifests",
		Long: "Writes a directory with a manifest for each KubeVela Configuration, GalleyBytes Terraform and\n" +
			"Crossplane Workspace in the files (\"-\" is standard input), and lists each field that it could\n" +
			"not carry. Give their Provider and ProviderConfig objects too. It replaces no file.",
		Args: argsBetween(1, many),
		RunE: func(_ *cobra.Command, args []string) error {
			var objects []convert.Object
			for _, name := range args {
				more, err := a.readObjects(name)
				if err != nil {
					return err
				}
				objects = append(objects, more...)
			}
			stacks, err := convert.Convert(objects, options)
			if err == nil && !dryRun {
				err = convert.Write(out, stacks)
			}
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string][]convert.Stack{"stacks": stacks})
			}
			a.printConverted(stacks, out, dryRun)
			return nil
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&out, "out", ".", "`directory` to write under")
	flags.BoolVar(&dryRun, "dry-run", false, "write nothing")
	flags.StringVar(&options.StateNamespace, "state-namespace", "vela-system", "`namespace` in which KubeVela's controller keeps states")
	flags.BoolVar(&options.UIDSuffix, "uid-suffix", false, "KubeVela's controller ran with --controller-namespace, and named states by UID")
	return cmd
}

func (a *app) readObjects(name string) ([]convert.Object, error) {
	if name == "-" {
		return convert.Read("standard input", a.stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return convert.Read(name, file)
}

func (a *app) printConverted(stacks []convert.Stack, out string, dryRun bool) {
	for _, s := range stacks {
		a.out.printf("%s %s from %s\n", wrote(dryRun), a.out.paint(bold, clean(path.Join(out, s.Dir, "driftless.hcl"))), clean(s.From))
		for _, note := range s.Notes {
			a.out.printf("  %s %s\n", a.out.paint(yellow, clean(note.Field)+":"), clean(note.Text))
		}
	}
	a.out.printf("\nStop the old controller before you approve a plan. Each first plan should be empty.\n")
}
