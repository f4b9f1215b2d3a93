package daemon

import (
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// runMemory is what one run is reckoned to need: an apply with the AWS provider and two aliases.
	runMemory = 1 << 30
	// ownMemory is left for the daemon.
	ownMemory = 256 << 20
)

// workers is the configured number or, for zero, what the machine or its container can bear.
func workers(configured int) int {
	if configured > 0 {
		return configured
	}
	memory, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)() // Unknown is zero, which gives one worker.
	return workersFor(runtime.GOMAXPROCS(0), memory)
}

// workersFor allows two runs a CPU, for a run mostly waits for the cloud.
func workersFor(cpus int, memory uint64) int {
	return max(1, min(2*cpus, int((max(memory, ownMemory)-ownMemory)/runMemory)))
}
