package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Checkout keeps a directory equal to a tree, by writing only what differs. Its files are
// read-only, but not its folders, which `rm -rf` could then not remove: what a run writes in them
// is undone by the next Update. It serves one goroutine at a time.
type Checkout struct {
	// Dir is the directory. Two files beside it, named after it, are the checkout's too.
	Dir  string
	held *Dir
}

// Update makes the directory hold the tree.
func (c *Checkout) Update(root *Dir) error {
	// The mark names the tree that the directory holds, and is absent while it holds none whole.
	mark := c.Dir + ".tree"
	marked, _ := os.ReadFile(mark) // Without a mark the directory is scanned.
	if _, err := os.Stat(c.Dir); err != nil {
		marked = nil
	}
	if string(marked) == root.Hash.String() && !c.writtenSince(mark, root) {
		c.held = root
		return nil
	}
	held := c.held
	intact := held != nil && string(marked) == held.Hash.String() && !c.writtenSince(mark, held)
	c.held = nil
	err := errors.Join(os.RemoveAll(mark), os.MkdirAll(c.Dir, 0o700))
	if err == nil && !intact {
		held, err = Scan(c.Dir, nil)
	}
	Diff(held, root, func(was, is Node) bool {
		if err == nil {
			err = c.put(was, is)
		}
		return err == nil && is.Dir != nil
	})
	if err != nil {
		return err
	}
	c.held = root
	return os.WriteFile(mark, []byte(root.Hash.String()), 0o600)
}

// writtenSince reports whether the directory, which held the tree when the mark was made, has been
// changed. It looks at folders alone, for every fetch waits for it: only root can write a
// read-only file in place.
func (c *Checkout) writtenSince(mark string, held *Dir) bool {
	made, err := os.Stat(mark)
	if err != nil {
		return true
	}
	newer := func(name string) bool {
		info, err := os.Lstat(filepath.Join(c.Dir, name))
		return err != nil || info.ModTime().After(made.ModTime())
	}
	written := newer(".")
	Diff(nil, held, func(_, node Node) bool {
		written = written || node.Dir != nil && newer(node.Path)
		return !written
	})
	return written
}

func (c *Checkout) put(was, is Node) error {
	where := filepath.Join(c.Dir, is.Path)
	switch {
	case was.Dir != nil && is.Dir != nil:
		return nil
	case is.Regular():
		return c.write(is, where)
	}
	if err := os.RemoveAll(where); err != nil {
		return err
	}
	switch {
	case is.Dir != nil:
		return os.Mkdir(where, 0o700)
	case is.Kind == Symlink && staysInside(is):
		return os.Symlink(is.Target(), where)
	}
	return nil
}

// staysInside keeps out of the checkout a symlink through which a run could reach the daemon's files.
// A ".." that follows a name can lead anywhere, for that name may be a symlink too.
func staysInside(link Node) bool {
	target := link.Target()
	climbsFirst := strings.Count(target, "..") == strings.Count(path.Clean(target), "..")
	return target != "" && climbsFirst && !path.IsAbs(target) && !Leaves(path.Join(path.Dir(link.Path), target))
}

// write replaces a file in one step, for runs read the checkout while it changes.
func (c *Checkout) write(node Node, where string) error {
	const readOnly = 0o500
	pending := c.Dir + ".next"
	create := func() (*os.File, error) {
		return os.OpenFile(pending, os.O_WRONLY|os.O_CREATE|os.O_EXCL, node.Mode()&readOnly)
	}
	file, err := create()
	if errors.Is(err, fs.ErrExist) && os.Remove(pending) == nil {
		file, err = create()
	}
	if err != nil {
		return err
	}
	_, err = node.WriteTo(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err = os.Rename(pending, where); err != nil && os.RemoveAll(where) == nil { // A directory was in the way.
		err = os.Rename(pending, where)
	}
	return err
}
