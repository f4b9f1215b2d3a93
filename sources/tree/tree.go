// Package tree holds one version of a repository's files as an immutable tree. Two versions share
// every directory that did not change, so comparing them costs only what differs.
package tree

import (
	"crypto/sha1"
	"encoding/hex"
	"io"
	"path"
	"slices"
	"strings"

	"driftless/internal/hclfile"
)

// Hash identifies the content of a file, as git does, or of a directory.
type Hash [sha1.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Kind is what an entry is.
type Kind uint8

// The kinds of entry.
const (
	File Kind = iota + 1
	Executable
	Symlink
	Directory
	// Foreign is a directory that comes from another repository.
	Foreign
)

// Entry is one name in a directory.
type Entry struct {
	Name string
	// Dir is set for a Directory and for a Foreign.
	Dir  *Dir
	Hash Hash
	Kind Kind
}

// Regular reports whether the entry is a file, executable or not.
func (e Entry) Regular() bool { return e.Kind == File || e.Kind == Executable }

// Blobs gives the content of a directory's files.
type Blobs interface {
	Size(Entry) (int64, error)
	// Open gives the bytes that the entry's hash stands for, or fails by the time they end.
	Open(Entry) (io.ReadCloser, error)
}

// Dir is a directory. It never changes once made.
type Dir struct {
	Hash Hash
	// Entries is sorted by name.
	Entries []Entry
	// Targets holds the target of each symlink, by name.
	Targets map[string]string
	// Files counts the files and symlinks at any depth.
	Files int
	// folders counts the directories at any depth, and height is the depth of the deepest.
	folders, height int
	// Err says why a Foreign directory's content is missing.
	Err error
	Blobs
}

// NewDir makes a directory of the entries, which it sorts.
func NewDir(entries []Entry, targets map[string]string, blobs Blobs) *Dir {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	dir := &Dir{Entries: entries, Targets: targets, Blobs: blobs}
	var listing []byte
	for _, entry := range entries {
		listing = append(append(append(listing, entry.Name...), 0, byte(entry.Kind)), entry.Hash[:]...)
		if entry.Dir == nil {
			dir.Files++
		} else {
			dir.Files += entry.Dir.Files
			dir.folders += entry.Dir.folders + 1
			dir.height = max(dir.height, entry.Dir.height+1)
		}
	}
	dir.Hash = sha1.Sum(listing)
	return dir
}

// Unavailable stands for a Foreign directory whose content could not be had.
func Unavailable(err error) *Dir {
	return &Dir{Hash: sha1.Sum([]byte(err.Error())), Err: err}
}

// Ignored reports whether a name is git's or the engine's own, and so no part of any tree.
func Ignored(name string) bool { return strings.EqualFold(name, ".git") || name == ".terraform" }

// Entry finds a name in the directory. A nil directory is empty.
func (d *Dir) Entry(name string) (Entry, bool) {
	if d == nil {
		return Entry{}, false
	}
	at, found := slices.BinarySearchFunc(d.Entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return d.Entries[at], true
}

// Node is an entry at its place in a tree. Its Kind is zero if nothing is there.
type Node struct {
	Entry
	Path   string
	Parent *Dir
}

// Exists reports whether something is at the node's path.
func (n Node) Exists() bool { return n.Kind != 0 }

// Child is the node of one of this directory's entries.
func (n Node) Child(entry Entry) Node {
	if n.Path == "." {
		return Node{entry, entry.Name, n.Dir}
	}
	return Node{entry, n.Path + "/" + entry.Name, n.Dir}
}

// Target is where a symlink points.
func (n Node) Target() string { return n.Parent.Targets[n.Name] }

// Size is a file's length.
func (n Node) Size() (int64, error) { return n.Parent.Size(n.Entry) }

// WriteTo copies a file's content.
func (n Node) WriteTo(w io.Writer) (int64, error) {
	content, err := n.Parent.Open(n.Entry)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(w, content)
}

// Head is a file's content, up to one byte past the limit: enough to tell that it is too large.
func (n Node) Head(limit int64) ([]byte, error) {
	content, err := n.Parent.Open(n.Entry)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return hclfile.ReadUpTo(content, limit)
}

// At finds a clean path, following no symlink.
func (d *Dir) At(name string) Node {
	node := Node{Entry: Entry{Name: ".", Dir: d, Hash: d.Hash, Kind: Directory}, Path: name}
	if name == "." {
		return node
	}
	for part := range strings.SplitSeq(name, "/") {
		node.Parent = node.Dir
		node.Entry, _ = node.Dir.Entry(part)
	}
	return node
}

// Graft returns the tree with another repository's in the place of name, whose parent must exist.
func (d *Dir) Graft(name string, foreign *Dir) *Dir {
	first, rest, nested := strings.Cut(name, "/")
	graft := Entry{Name: first, Dir: foreign, Kind: Foreign}
	if nested {
		graft, _ = d.Entry(first)
		graft.Dir = graft.Dir.Graft(rest, foreign)
	}
	graft.Hash = graft.Dir.Hash
	others := slices.DeleteFunc(slices.Clone(d.Entries), func(e Entry) bool { return e.Name == first })
	return NewDir(append(others, graft), d.Targets, d.Blobs)
}

// Within reports whether a clean path is dir or lies under it.
func Within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return dir == "." || found && (rest == "" || rest[0] == '/')
}

// Leaves reports whether a clean path lies outside the tree.
func Leaves(name string) bool { return path.IsAbs(name) || Within(name, "..") }
