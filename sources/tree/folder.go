package tree

import (
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged says that a file on disk is no longer the one that a tree holds.
var ErrChanged = errors.New("changed while it was in use")

// folder gives the files of a scanned directory from where they lie.
type folder struct {
	path   string
	stamps map[string]stamp
	verify bool
}

// stamp tells whether a file is unchanged without reading it. It holds the inode's time of
// change, which unlike the time of modification no tool can put back.
type stamp struct {
	size, changed int64
	inode         uint64
	settled       bool
}

func (f *folder) file(entry Entry) string { return filepath.Join(f.path, entry.Name) }

func (f *folder) Size(entry Entry) (int64, error) { return f.stamps[entry.Name].size, nil }

func (f *folder) Open(entry Entry) (io.ReadCloser, error) {
	file, err := os.Open(f.file(entry))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s %w", f.file(entry), ErrChanged)
	case err != nil:
		return nil, err
	case !f.verify:
		return file, nil
	}
	size := f.stamps[entry.Name].size
	return &verified{file: file, left: size, sum: blobHasher(size), want: entry.Hash}, nil
}

// verified reads a file, and fails in place of its last bytes if they complete another hash.
type verified struct {
	file *os.File
	left int64
	sum  hash.Hash
	want Hash
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.file.Read(p)
	v.sum.Write(p[:n])
	v.left -= int64(n)
	if (v.left <= 0 || err == io.EOF) && Hash(v.sum.Sum(nil)) != v.want {
		return 0, fmt.Errorf("%s %w", v.file.Name(), ErrChanged)
	}
	return n, err
}

func (v *verified) Close() error { return v.file.Close() }
