package bench

import (
	"flag"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"driftless/internal/rig"
)

var repeat = flag.Int("repeat", 2, "how often slow work is timed; quick work is timed several times as often")

// cost is what some work took. CPU is summed over every process but the AWS server, which stands for the cloud.
type cost struct{ wall, cpu time.Duration }

func (c cost) plus(other cost) cost { return cost{c.wall + other.wall, c.cpu + other.cpu} }

// typical takes the median time, and the mean CPU: the kernel reports a running process's in steps of 10 ms.
func typical(costs []cost) cost {
	var walls []time.Duration
	var total cost
	for _, c := range costs {
		walls, total = append(walls, c.wall), total.plus(c)
	}
	slices.Sort(walls)
	return cost{(walls[(len(walls)-1)/2] + walls[len(walls)/2]) / 2, total.cpu / time.Duration(len(costs))}
}

func repeated(times int, work func() cost) cost {
	var costs []cost
	for range times {
		costs = append(costs, work())
	}
	return typical(costs)
}

// timed runs a command that has to succeed. Its CPU includes that of all the children that it waited for.
func timed(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	start := time.Now()
	rig.Must(b, cmd)
	return cost{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// served runs a driftless command, and adds what the daemon and its children spent on it.
func served(b *testing.B, d *rig.Daemon, args ...string) cost {
	b.Helper()
	before := cpuOf(b, d)
	command := timed(b, d.Command(args...))
	rig.Eventually(b, "the daemon to reap its children", func() bool { return len(family(b, d.PID())) == 1 })
	return command.plus(cost{cpu: cpuOf(b, d) - before})
}

func processOf(b *testing.B, d *rig.Daemon) procfs.Proc {
	process, err := procfs.NewProc(d.PID())
	rig.Check(b, err)
	return process
}

// cpuOf is what the daemon has used, with the children that have ended.
func cpuOf(b *testing.B, d *rig.Daemon) time.Duration {
	const tick = 10 * time.Millisecond
	stat, err := processOf(b, d).Stat()
	rig.Check(b, err)
	return time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
}

// family lists these processes and all their descendants.
func family(b *testing.B, pids ...int) []int {
	all, err := procfs.AllProcs()
	rig.Check(b, err)
	children := map[int][]int{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil { // Or else it has just ended.
			children[stat.PPID] = append(children[stat.PPID], process.PID)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// memoryOf sums proportional set sizes, so that a page which two processes share counts once.
func memoryOf(b *testing.B, roots ...int) (bytes uint64) {
	for _, pid := range family(b, roots...) {
		if process, err := procfs.NewProc(pid); err == nil {
			maps, _ := process.ProcSMapsRollup() // One that has just ended has none.
			bytes += maps.Pss
		}
	}
	return bytes
}

// peakMemory samples a family while a command runs. Sampling slows the work, so it is never timed.
func peakMemory(b *testing.B, command *rig.Process, root int) (peak uint64) {
	for !command.Exited() {
		peak = max(peak, memoryOf(b, root))
		time.Sleep(5 * time.Millisecond)
	}
	if command.Wait() != 0 {
		b.Fatal(command.Log())
	}
	return peak
}
