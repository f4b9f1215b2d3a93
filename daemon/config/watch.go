package config

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle is how long the files must stay the same before a change is reported, so that one
	// which is still being written is not read.
	settle = 150 * time.Millisecond
	// recheck catches what no event tells of: a network mount, a directory that was replaced.
	recheck = 30 * time.Second
)

// Watch calls changed each time the configuration file, or a file that it reads, has new content,
// until ctx ends. It follows the files that an edit starts to read, even one that does not load.
func Watch(ctx context.Context, current *Config, changed func()) error {
	if current.seen == nil { // It came from no file.
		<-ctx.Done()
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch the configuration: %w", err)
	}
	defer watcher.Close()

	// The first look is at once, for the files may have changed since they were loaded.
	look, due := time.NewTimer(0), true
	defer look.Stop()
	var previous contents
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Events: // Its name tells nothing: a ConfigMap's update touches only "..data".
		case <-watcher.Errors: // Events were lost, so look.
		case <-look.C:
			seen := *current.seen.Load()
			watchFolders(watcher, seen)
			now := seen.again()
			if due = !maps.Equal(now, seen); !due {
				previous = nil
				look.Reset(recheck)
				continue
			}
			if maps.Equal(now, previous) {
				current.seen.Store(filesOf(current.Path))
				changed()
			}
			previous = now
			look.Reset(settle)
		}
		if !due {
			due = true
			look.Reset(settle)
		}
	}
}

// watchFolders watches folders, because the watch on a file is lost when it is replaced. One that
// cannot be watched is left to the recheck.
func watchFolders(watcher *fsnotify.Watcher, files contents) {
	for path := range files {
		_ = watcher.Add(filepath.Dir(path))
		if target, err := filepath.EvalSymlinks(path); err == nil {
			_ = watcher.Add(filepath.Dir(target))
		}
	}
}

// again is the same files as they are now.
func (c contents) again() contents {
	fresh := newReads("")
	for path := range c {
		_, _ = fresh.readFile(path) // A failure is noted as a digest of its own.
	}
	return fresh.contents
}

// filesOf is the files that a load would try to read now.
func filesOf(path string) *contents {
	l := loaderOf(path, path)
	_ = l.load() // The reload reports what is wrong.
	return &l.contents
}
