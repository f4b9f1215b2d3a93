package worktree

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
)

// place makes one file or symlink equal to its entry in the archive.
func place(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if header.Typeflag == tar.TypeSymlink {
		if target, err := root.Readlink(name); err == nil && target == header.Linkname {
			return nil
		}
		if err := makeRoom(root, name); err != nil {
			return err
		}
		return root.Symlink(header.Linkname, name)
	}

	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	// These are git's two modes. They end up in archives that providers hash, so no umask may vary them.
	mode := fs.FileMode(0o644)
	if header.Mode&0o100 != 0 {
		mode = 0o755
	}
	if info, err := root.Lstat(name); err == nil && info.Mode() == mode && info.Size() == header.Size {
		if present, err := root.ReadFile(name); err == nil && bytes.Equal(present, data) {
			return nil
		}
	}
	if err := makeRoom(root, name); err != nil {
		return err
	}
	if err := root.WriteFile(name, data, mode); err != nil {
		return err
	}
	return root.Chmod(name, mode)
}

func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return root.RemoveAll(name)
}
