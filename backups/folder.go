package backups

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"driftless/internal/durable"
)

// folder is a directory as a medium. gocloud's fileblob would do, but that it never syncs.
type folder string

// abandonedAfter is how long a temporary file may lie unwritten before its writer counts as killed.
const abandonedAfter = time.Hour

func (f folder) path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// present tells a disk that is not mounted from one that is empty.
func (f folder) present() error {
	_, err := os.Stat(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the directory does not exist; mount or create it")
	}
	return err
}

func (f folder) list(ctx context.Context) ([]string, error) {
	if err := f.present(); err != nil {
		return nil, err
	}
	var keys []string
	err := fs.WalkDir(os.DirFS(string(f)), ".", func(key string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.IsDir() && key != "." && (key == "lost+found" || strings.HasPrefix(file.Name(), ".")):
			return fs.SkipDir // The file system's own, and often unreadable. No stack's folder is named so.
		case !file.IsDir() && !f.sweep(key, file):
			keys = append(keys, key)
		}
		return ctx.Err()
	})
	return keys, err
}

// sweep reports whether the file is a snapshot's temporary one, and removes it if it was abandoned.
func (f folder) sweep(key string, file fs.DirEntry) bool {
	name, dotted := strings.CutPrefix(file.Name(), ".")
	if !dotted || !entryName.MatchString(strings.TrimRight(name, "0123456789")) {
		return false
	}
	if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
		_ = os.Remove(f.path(key)) // It does no harm, and the next listing tries again.
	}
	return true
}

func (f folder) open(_ context.Context, key string) (io.ReadCloser, error) {
	return os.Open(f.path(key))
}

func (f folder) write(_ context.Context, key string, fill func(io.Writer) error) error {
	if err := f.present(); err != nil {
		return err
	}
	return durable.Write(f.path(key), func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if err := fill(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

func (f folder) remove(_ context.Context, key string) error {
	if err := os.Remove(f.path(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
