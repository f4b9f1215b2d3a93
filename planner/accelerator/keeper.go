package accelerator

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// keeper is a shell that leads the process group of a front's providers, and waits on a pipe from
// this process. When the pipe closes, even by a kill, it removes the sockets and ends the group.
//
// It is also the process that the engine is told it attaches to. That must not be the daemon:
// older versions of go-plugin kill that process if they cannot connect.
type keeper struct {
	dir string // Mode 0700, for sockets. It is not in the data directory because their paths must be short.
	cmd *exec.Cmd
}

const keeperScript = `read -r line; command -p rm -rf -- "$1"; kill -s KILL 0`

func startKeeper() (*keeper, error) {
	dir, err := os.MkdirTemp("", "driftless-front-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", keeperScript, "driftless-front", dir)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = cmd.StdinPipe(); err == nil { // cmd holds the pipe open until Wait.
		err = cmd.Start()
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, fmt.Errorf("start the providers' keeper: %w", err)
	}
	return &keeper{dir, cmd}, nil
}

func (k *keeper) pid() int { return k.cmd.Process.Pid }

// adopt makes the command start in the keeper's group.
func (k *keeper) adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: k.pid()}
}

// close ends the group. Until Wait reaps the keeper, its number can mean no other group.
func (k *keeper) close() {
	_ = syscall.Kill(-k.pid(), syscall.SIGKILL) // It fails only if they are all gone.
	_ = k.cmd.Wait()                            // It reports that kill.
	os.RemoveAll(k.dir)
}
