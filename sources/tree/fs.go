package tree

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// FS shows a tree as a file system, in which symlinks are followed. It serves one goroutine.
type FS struct {
	Root *Dir
	// Err is the first failure to read a file that the tree holds. Such a failure is the store's
	// and not the file's, whatever the reader of the file system makes of it.
	Err error
}

// Open implements fs.FS.
func (f *FS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	node, _, err := f.Root.Resolve(name)
	if err != nil {
		return nil, err
	}
	if !node.Exists() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	content := io.NopCloser(strings.NewReader(""))
	if node.Dir == nil {
		if content, err = node.Parent.Open(node.Entry); err != nil {
			f.Err = err
			return nil, err
		}
	}
	return &openFile{ReadCloser: content, from: f, node: node, unlisted: node.Dir.list()}, nil
}

type openFile struct {
	io.ReadCloser
	from     *FS
	node     Node
	unlisted []Entry
}

func (o *openFile) Read(p []byte) (int, error) {
	n, err := o.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		o.from.Err = err
	}
	return n, err
}

func (o *openFile) Stat() (fs.FileInfo, error) { return fileInfo{o.node.Entry, o.node.Parent}, nil }

func (o *openFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(o.unlisted) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(o.unlisted) {
		n = len(o.unlisted)
	}
	listed := make([]fs.DirEntry, n)
	for i, entry := range o.unlisted[:n] {
		listed[i] = fs.FileInfoToDirEntry(fileInfo{entry, o.node.Dir})
	}
	o.unlisted = o.unlisted[n:]
	return listed, nil
}

type fileInfo struct {
	entry  Entry
	parent *Dir
}

func (i fileInfo) Name() string       { return i.entry.Name }
func (i fileInfo) Mode() fs.FileMode  { return i.entry.Mode() }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.entry.Dir != nil }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Size() int64 {
	if !i.entry.Regular() {
		return 0
	}
	size, _ := i.parent.Size(i.entry) // Reading the file reports the same failure.
	return size
}

// Mode is the entry's type, with the permissions that git gives it.
func (e Entry) Mode() fs.FileMode {
	switch e.Kind {
	case File:
		return 0o644
	case Executable:
		return 0o755
	case Symlink:
		return fs.ModeSymlink | 0o777
	default:
		return fs.ModeDir | 0o755
	}
}
