package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quiet is how long files must rest before a change counts, so that a copy of many is one change.
	quiet = 250 * time.Millisecond
	// patience bounds the wait for that rest.
	patience = 10 * time.Second
)

// Watch calls changed after anything that Scan would read has changed, until the context ends.
// The directory may be missing for a time, or be replaced.
func Watch(ctx context.Context, root string, changed func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	// Only the parent hears of a root that is replaced. Without it, polls still see that.
	_ = watcher.Add(filepath.Dir(root))
	resolved, err := watchAll(watcher, root)
	var due <-chan time.Time
	var deadline time.Time
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-due:
			due = nil
			changed()
			continue
		case <-watcher.Errors: // Events were lost.
			resolved, err = watchAll(watcher, root)
		case event := <-watcher.Events:
			switch {
			case event.Name == root:
				resolved, err = watchAll(watcher, root)
			case !Within(event.Name, resolved) || Ignored(filepath.Base(event.Name)):
				continue
			case event.Has(fsnotify.Create):
				err = watchUnder(watcher, event.Name)
			}
		}
		if due == nil {
			deadline = time.Now().Add(patience)
		}
		due = time.After(min(quiet, time.Until(deadline)))
	}
	return fmt.Errorf("watch %s: %w; changes are seen only by polling", root, err)
}

func watchAll(watcher *fsnotify.Watcher, root string) (resolved string, err error) {
	if resolved, err = filepath.EvalSymlinks(root); err != nil {
		resolved = root
	}
	return resolved, watchUnder(watcher, resolved)
}

// watchUnder adds every directory, for fsnotify is not recursive.
func watchUnder(watcher *fsnotify.Watcher, top string) error {
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if name != top && Ignored(entry.Name()) {
				return fs.SkipDir
			}
			err = watcher.Add(name)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // Scan reports these.
			return nil
		}
		return err
	})
}
