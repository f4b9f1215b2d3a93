package runner

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// markerVariable is in the environment of every process of a run. Providers and provisioners
// outlive a killed engine, in process groups of their own, and this is how they are found.
const markerVariable = "DRIFTLESS_RUN"

func (req Request) marker() string { return req.Handle.marker(req.Op.Writes()) }

func (h Handle) marker(writes bool) string {
	if writes {
		return "write " + h.Home + " " + string(h.Run)
	}
	return "read " + h.Home + " " + string(h.Run)
}

func killMarked(marker string) {
	killWhere(func(found string) bool { return found == marker })
}

// KillStrays ends what is left of the plans that a crashed daemon was making in dataDir.
func KillStrays(dataDir string) {
	killWhere(func(found string) bool { return strings.HasPrefix(found, "read "+dataDir+string(filepath.Separator)) })
}

// killWhere reads /proc, and so finds nothing on macOS. It looks again after each round, for a
// process may have forked meanwhile.
func killWhere(doomed func(marker string) bool) {
	const rounds = 20
	for range rounds {
		killed := false
		processes, _ := os.ReadDir("/proc")
		for _, process := range processes {
			if pid, err := strconv.Atoi(process.Name()); err == nil && doomed(markerOf(process.Name())) {
				killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
			}
		}
		if !killed {
			return
		}
	}
}

func markerOf(pid string) string {
	env, _ := os.ReadFile(filepath.Join("/proc", pid, "environ")) // It has ended, or is another user's.
	for entry := range bytes.SplitSeq(env, []byte{0}) {
		if value, found := bytes.CutPrefix(entry, []byte(markerVariable+"=")); found {
			return string(value)
		}
	}
	return ""
}
