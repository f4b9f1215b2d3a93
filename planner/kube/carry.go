package kube

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"driftless/internal/durable"
	"driftless/planner/runner"
	"driftless/planner/worktree"
)

// pack saves what the stack's next Job must find again: the work tree, with what the plan and hooks
// wrote there, and the remote modules. An apply then works on the very files that were planned.
func pack(h runner.Handle) error {
	err := durable.Write(h.Path(carriedFile), func(w io.Writer) error {
		compressed, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		archive := tar.NewWriter(compressed)
		for _, top := range append(worktree.Paths(h.Home), filepath.Join(h.DataDir(), "modules")) {
			err = errors.Join(err, addTree(archive, h.Home, top))
		}
		return errors.Join(err, archive.Close(), compressed.Close())
	})
	if info, statErr := os.Stat(h.Path(carriedFile)); statErr == nil && info.Size() > maxFile {
		err = fmt.Errorf("it is %w: the limit is %d MiB, compressed", errTooLarge, maxFile>>20)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("keep the work tree for the next Job: %w", err), os.RemoveAll(h.Path(carriedFile)))
	}
	return nil
}

func addTree(archive *tar.Writer, home, top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if path == top && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		name, err := filepath.Rel(home, path)
		switch {
		case err != nil:
			return err
		case entry.Type().IsRegular():
			return attach(archive, name, path)
		case entry.Type() != fs.ModeSymlink:
			return nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target})
	})
}

// unpack lays out what the stack's last Job packed, if there was one.
func unpack(h runner.Handle) error {
	file, err := os.Open(h.Path(carriedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	archive, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer archive.Close()
	return worktree.Unpack(archive, h.Home)
}
