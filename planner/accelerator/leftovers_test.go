package accelerator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// slowRead leaves a child of the provider running, and says so.
const slowRead = `data "external" "slow" { program = ["sh", "-c", "touch reading; exec sleep 600"] }`

// traces are what a front has outside this process.
type traces struct {
	t       *testing.T
	group   int
	sockets string
}

func tracesOf(t *testing.T, reattach string) traces {
	for _, config := range rig.Decode[tfexec.ReattachInfo](t, reattach) {
		return traces{t, config.Pid, filepath.Dir(config.Addr.String)}
	}
	t.Fatal("no provider")
	return traces{}
}

// processes counts the living members of the front's process group.
func (tr traces) processes() (count int) {
	for line := range strings.Lines(rig.Must(tr.t, exec.Command("ps", "-A", "-o", "pgid=,stat="))) {
		if fields := strings.Fields(line); fields[0] == strconv.Itoa(tr.group) && !strings.HasPrefix(fields[1], "Z") {
			count++
		}
	}
	return count
}

func (tr traces) awaitGone() {
	tr.t.Helper()
	rig.Eventually(tr.t, "the processes and sockets to go", func() bool { return tr.processes() == 0 && !rig.Exists(tr.sockets) })
}

func (m *module) awaitReading(engine *rig.Process) {
	m.t.Helper()
	engine.Await("the read to begin", func() bool { return rig.Exists(filepath.Join(m.ModuleDir, "reading")) })
}

func TestAnInterruptReachesTheProviderAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		m := newModule(t, engine, mainTF(slowRead), nil)
		front := m.start(accelerator.New(t.TempDir()))
		left := tracesOf(t, front.Reattach())
		if info, err := os.Stat(left.sockets); err != nil || info.Mode().Perm() != 0o700 {
			t.Fatalf("the sockets' folder: %v, %v", info, err)
		}
		plan := rig.Background(t, m.command(front, "plan"))
		m.awaitReading(plan)
		plan.Signal(syscall.SIGINT)
		plan.Wait() // Only Stop ends that read.
		rig.Eventually(t, "the provider to end with its engine", func() bool { return left.processes() == 1 })
		front.Close()
		rig.Check(t, front.Err())
		left.awaitGone()
	})
}

func TestReadingStateStartsNoProvider(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		a, m := accelerator.New(t.TempDir()), newModule(t, engine, mainTF(oneID), nil)
		m.accelerated(a)
		m.stock("apply", m.planFile())
		m.StateOnly = true
		front := m.start(a)
		if got := rig.Must(t, m.command(front, "state", "pull")); got != m.stock("state", "pull") {
			t.Errorf("the state differs from the stock engine's:\n%s", got)
		}
		if count := tracesOf(t, front.Reattach()).processes(); count != 1 {
			t.Errorf("%d processes, want the keeper alone", count)
		}
	})
}

const holderVariable = "DRIFTLESS_TEST_HOLD_FRONT"

func TestMain(m *testing.M) {
	if run := os.Getenv(holderVariable); run != "" {
		holdFront(run)
	}
	os.Exit(m.Run())
}

// holdFront stands in for a daemon that is about to be killed.
func holdFront(encoded string) {
	var run accelerator.Run
	if err := json.Unmarshal([]byte(encoded), &run); err != nil {
		panic(err)
	}
	front, err := accelerator.New(filepath.Join(run.DataDir, "cache")).Start(context.Background(), run)
	if err != nil {
		panic(err)
	}
	fmt.Println(front.Reattach())
	select {}
}

func TestAKilledDaemonLeavesNothing(t *testing.T) {
	t.Parallel()
	m := newModule(t, stack.Tofu, mainTF(slowRead), nil)
	holder := exec.Command(os.Args[0])
	holder.Env = append(os.Environ(), holderVariable+"="+rig.Encode(t, m.Run))
	daemon := rig.Background(t, holder)
	daemon.Await("the front", func() bool { return strings.HasSuffix(daemon.Log(), "\n") })
	m.Env["TF_REATTACH_PROVIDERS"] = daemon.Log()
	m.awaitReading(rig.Background(t, m.command(nil, "plan")))

	left := tracesOf(t, daemon.Log())
	if count := left.processes(); count != 3 {
		t.Fatalf("%d processes, want the keeper, one provider and its child", count)
	}
	daemon.Signal(syscall.SIGKILL)
	left.awaitGone()
}
