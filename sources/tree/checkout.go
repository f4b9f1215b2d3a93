package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Checkout keeps a directory equal to a tree, by writing only what differs. Its files are
// read-only. It serves one goroutine at a time.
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
	if string(marked) == root.Hash.String() {
		c.held = root
		return nil
	}
	if err := errors.Join(os.RemoveAll(mark), os.MkdirAll(c.Dir, 0o700)); err != nil {
		return err
	}
	held := c.held
	c.held = nil
	var err error
	if held == nil || string(marked) != held.Hash.String() {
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
func staysInside(link Node) bool {
	target := link.Target()
	return target != "" && !path.IsAbs(target) && !Leaves(path.Join(path.Dir(link.Path), target))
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
