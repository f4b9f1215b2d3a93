// Command driftless keeps infrastructure equal to what git says. This package turns flags into
// calls, and their answers into text.
package main

import (
	"context"
	"os"
)

func main() {
	os.Exit(run(context.Background(), newApp(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}
