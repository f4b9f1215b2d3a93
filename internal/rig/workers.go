package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Worker is a runner, engine, provider or hook.
type Worker struct {
	PID  int
	Args []string
}

// Workers lists the processes that work in the data directory, or are runners given a path in it.
// It reads /proc, and so finds none on macOS.
func (d *Daemon) Workers() []Worker { return workersIn(filepath.Dir(d.DataDir)) }

func workersIn(dir string) []Worker {
	var workers []Worker
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		// A process can end at any moment, and then reads as empty.
		cwd, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "cwd"))
		line, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		args := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		isRunner := len(args) > 1 && args[1] == "runner" && strings.Contains(string(line), dir+"/")
		if isRunner || strings.HasPrefix(cwd+"/", dir+"/") {
			workers = append(workers, Worker{PID: pid, Args: args})
		}
	}
	return workers
}

// makeRemovable lets a user other than root remove read-only checkouts and providers.
func makeRemovable(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // The removal reports what is left.
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
}
