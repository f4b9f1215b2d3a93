// Package worktree keeps a stack's own directory tree equal to its inputs, and leaves alone what
// its runs have written there.
package worktree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"driftless/internal/durable"
)

// Tree is one stack's work tree.
type Tree struct {
	dir, ledgerPath string
	ledger          ledger
}

// ledger says which files of the tree are ours to remove. It is written before they are, so
// that a crash leaves none unaccounted for.
type ledger struct {
	// Digest names the inputs that the tree holds whole, or is empty.
	Digest string   `json:"digest"`
	Files  []string `json:"files"`
}

const treeName, ledgerName = "work", "work.json"

// Paths lists what has to be copied, to move the work tree under a home directory elsewhere.
func Paths(home string) []string {
	return []string{filepath.Join(home, treeName), filepath.Join(home, ledgerName)}
}

// Unpack writes the files and symlinks of a tar stream under dir, and nowhere else.
func Unpack(archive io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return readEntries(archive, func(h *tar.Header, content io.Reader) error { return place(root, h, content) })
}

// Open returns the work tree under a stack's home directory.
func Open(home string) (*Tree, error) {
	t := &Tree{dir: filepath.Join(home, treeName), ledgerPath: filepath.Join(home, ledgerName)}
	var err error
	if t.ledger, err = durable.ReadJSON[ledger](t.ledgerPath); err != nil {
		// With no ledger, a file that git has deleted cannot be told from one that a run wrote.
		t.ledger = ledger{}
		if err := os.RemoveAll(t.dir); err != nil {
			return nil, err
		}
	}
	return t, os.MkdirAll(t.dir, 0o700)
}

// Path is the place in the tree of a slash-separated path of the repository.
func (t *Tree) Path(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// Holds reports whether the tree was last synced with the inputs of this digest.
func (t *Tree) Holds(digest string) bool { return t.ledger.Digest == digest }

// Inputs lists the files that came from the repository.
func (t *Tree) Inputs() []string { return t.ledger.Files }

// Remove takes an input out of the tree until the next Sync.
func (t *Tree) Remove(name string) error {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return remove(root, name)
}

// Input returns a file as the archive has it, whatever has become of it in the tree.
func (t *Tree) Input(archive, name string) (content []byte, err error) {
	const maxLinks = 40
	for range maxLinks {
		var link string
		err = eachEntry(archive, func(h *tar.Header, r io.Reader) (err error) {
			if path.Clean(h.Name) == name {
				link = h.Linkname
				content, err = io.ReadAll(r)
			}
			return err
		})
		if err != nil || link == "" {
			break
		}
		name = path.Join(path.Dir(name), link)
	}
	return content, err
}

// IsInput reports whether a file came from the repository.
func (t *Tree) IsInput(name string) bool { return slices.Contains(t.ledger.Files, name) }

// Sync makes the tree hold the inputs in a tar file. It writes only those that differ, so an
// input that a run changed or removed is put back.
func (t *Tree) Sync(archive, digest string) error {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	placeAll := func() error {
		return eachEntry(archive, func(h *tar.Header, content io.Reader) error { return place(root, h, content) })
	}
	if t.Holds(digest) {
		return placeAll()
	}

	var files []string
	if err := eachEntry(archive, func(h *tar.Header, _ io.Reader) error {
		files = append(files, path.Clean(h.Name))
		return nil
	}); err != nil {
		return err
	}
	slices.Sort(files)
	for _, old := range t.ledger.Files {
		if _, kept := slices.BinarySearch(files, old); !kept {
			if err := remove(root, old); err != nil {
				return err
			}
		}
	}
	if err := t.record(ledger{Files: files}); err != nil {
		return err
	}
	if err := placeAll(); err != nil {
		return err
	}
	return t.record(ledger{Digest: digest, Files: files})
}

func (t *Tree) record(l ledger) error {
	t.ledger = l
	return durable.WriteJSON(t.ledgerPath, l)
}

func eachEntry(archive string, visit func(*tar.Header, io.Reader) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return readEntries(file, visit)
}

func readEntries(archive io.Reader, visit func(*tar.Header, io.Reader) error) error {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read the archive of the work tree: %w", err)
		}
		if header.Typeflag == tar.TypeDir {
			continue
		}
		if err := visit(header, entries); err != nil {
			return fmt.Errorf("write %s into the work tree: %w", header.Name, err)
		}
	}
}

// remove deletes a file, and the folders that this leaves empty.
func remove(root *os.Root, name string) error {
	if err := root.RemoveAll(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(name); dir != "." && root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
