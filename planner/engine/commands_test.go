package engine

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// The engines exit 0 when they cannot write what they print, as on a full disk, and no bytes are an empty state.
func TestAPullThatCannotBeWrittenFails(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, name stack.Engine) {
		dir := t.TempDir()
		rig.WriteFiles(t, dir, map[string]string{"terraform.tfstate": `{"version": 4, "lineage": "l", "serial": 1}`, "out": ""})
		engine, err := New(rig.Tool(t, string(name)), dir, map[string]string{"CHECKPOINT_DISABLE": "1", "HOME": dir}, io.Discard, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		for flag, works := range map[int]bool{os.O_WRONLY: true, os.O_RDONLY: false} {
			out, err := os.OpenFile(filepath.Join(dir, "out"), flag, 0)
			if err != nil {
				t.Fatal(err)
			}
			if err := engine.Pull(t.Context(), nil, out); (err == nil) != works || Killed(err) {
				t.Errorf("into a file that is writable (%t), a pull gives %v", works, err)
			}
			out.Close()
		}
	})
}
