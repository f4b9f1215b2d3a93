package tree

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Checkout keeps a directory equal to a tree, by writing only what differs. Its files are
// read-only, but not its folders, which `rm -rf` could then not remove: what a run writes in them
// is undone by the next Update. It serves one goroutine at a time.
type Checkout struct {
	// Dir is the directory. Two entries beside it, named after it, are the checkout's too.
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
		stays := was.Dir != nil && is.Dir != nil
		if err == nil && !stays {
			err = c.put(is)
		}
		return err == nil && stays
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

// put makes an entry aside and moves it into place whole, for runs read the checkout while it changes.
func (c *Checkout) put(node Node) error {
	where, pending := filepath.Join(c.Dir, node.Path), c.Dir+".next"
	if !wanted(node) {
		return os.RemoveAll(where)
	}
	if err := os.RemoveAll(pending); err != nil {
		return err
	}
	writers := new(errgroup.Group)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	if err := errors.Join(create(node, pending, writers), writers.Wait()); err != nil {
		return err
	}
	err := os.Rename(pending, where)
	if err != nil && os.RemoveAll(where) == nil { // Only a file or a symlink can replace another in one step.
		err = os.Rename(pending, where)
	}
	return err
}

func wanted(node Node) bool { return node.Exists() && (node.Kind != Symlink || staysInside(node)) }

// create writes a node and all under it. Each directory goes to another writer if one is free.
func create(node Node, where string, writers *errgroup.Group) error {
	switch {
	case !wanted(node):
		return nil
	case node.Kind == Symlink:
		return os.Symlink(node.Target(), where)
	case node.Regular():
		return write(node, where)
	}
	fill := func() (err error) {
		err = os.Mkdir(where, 0o700)
		for _, entry := range node.Dir.Entries {
			if err == nil {
				err = create(node.Child(entry), filepath.Join(where, entry.Name), writers)
			}
		}
		return err
	}
	if writers.TryGo(fill) {
		return nil
	}
	return fill()
}

// staysInside keeps out of the checkout a symlink through which a run could reach the daemon's files.
// A ".." that follows a name can lead anywhere, for that name may be a symlink too.
func staysInside(link Node) bool {
	target := link.Target()
	climbsFirst := strings.Count(target, "..") == strings.Count(path.Clean(target), "..")
	return target != "" && climbsFirst && !path.IsAbs(target) && !Leaves(path.Join(path.Dir(link.Path), target))
}

func write(node Node, where string) error {
	const readOnly = 0o500
	file, err := os.OpenFile(where, os.O_WRONLY|os.O_CREATE|os.O_EXCL, node.Mode()&readOnly)
	if err != nil {
		return err
	}
	_, err = node.WriteTo(file)
	return errors.Join(err, file.Close())
}
