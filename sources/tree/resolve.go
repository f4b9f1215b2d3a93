package tree

import (
	"fmt"
	"path"
	"strings"
)

// maxLinks is the most symlinks that one path may cross. Linux gives up at the same count.
const maxLinks = 40

// Resolve finds a path as the operating system would, and returns the symlinks that it crossed,
// with an error too. A path that names nothing is no error: the node says where it would be.
func (d *Dir) Resolve(name string) (node Node, crossed []Node, err error) {
	node = d.At(".")
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch part {
		case "", ".":
			continue
		case "..":
			if node.Path == "." {
				return Node{}, crossed, leaving(name, crossed)
			}
			node = d.At(path.Dir(node.Path))
			continue
		}
		entry, _ := node.Dir.Entry(part)
		entry.Name = part
		next := node.Child(entry)
		switch {
		case entry.Dir != nil && entry.Dir.Err != nil:
			return next, crossed, entry.Dir.Err
		case entry.Kind != Symlink:
			node = next
			continue
		}
		crossed = append(crossed, next)
		if len(crossed) > maxLinks {
			return Node{}, crossed, fmt.Errorf("%s leads through over %d symlinks; break the loop", name, maxLinks)
		}
		if path.IsAbs(next.Target()) {
			return Node{}, crossed, leaving(name, crossed)
		}
		rest = next.Target() + "/" + rest
	}
	return node, crossed, nil
}

func leaving(name string, crossed []Node) error {
	if len(crossed) == 0 {
		return fmt.Errorf("%s is outside the repository", name)
	}
	link := crossed[len(crossed)-1]
	return fmt.Errorf("symlink %s points outside the repository, to %s; commit the file itself", link.Path, link.Target())
}
