// Command driftless keeps infrastructure equal to what git says. This package turns flags into
// calls, and their answers into text.
package main

import (
	"context"
	"os"
	"slices"

	"driftless/planner/kube"
	"driftless/planner/runner"
)

func main() {
	// The daemon starts itself again for each run. That is no command for people, and has its own flags.
	if len(os.Args) > 1 && os.Args[1] == "runner" {
		if slices.Contains(os.Args[2:], kube.JobFlag) {
			os.Exit(kube.PodMain())
		}
		os.Exit(runner.Main(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == runner.LabelsCommand {
		os.Exit(runner.LabelsMain())
	}
	os.Exit(run(context.Background(), newApp(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}
