package worktree

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Loan is what a tree holds only for the length of one run: links to the rest of the repository,
// which would otherwise cost disk as stacks times files, and generated files, which hold secrets.
type Loan struct {
	tree    *Tree
	journal string
	items   []lent
}

type lent struct {
	Path string `json:"path"`
	Link bool   `json:"link,omitempty"`
}

// Borrow starts a loan, after taking back any that a killed run left. Call it before Sync.
func (t *Tree) Borrow() (*Loan, error) {
	l := &Loan{tree: t, journal: filepath.Join(filepath.Dir(t.dir), "lent.json")}
	if data, err := os.ReadFile(l.journal); err == nil {
		// Only a power cut can damage it, and generated files are written over by the next run.
		_ = json.Unmarshal(data, &l.items)
	}
	return l, l.Return()
}

// Link points each of the names, where the tree has nothing of its own, at a shared checkout.
func (l *Loan) Link(checkout string, names []string) error {
	var links []lent
	var targets []string
	for _, name := range names {
		if _, err := os.Lstat(l.tree.Path(name)); errors.Is(err, fs.ErrNotExist) {
			links = append(links, lent{Path: l.tree.Path(name), Link: true})
			targets = append(targets, filepath.Join(checkout, filepath.FromSlash(name)))
		}
	}
	if err := l.note(links...); err != nil {
		return err
	}
	for i, link := range links {
		if err := os.MkdirAll(filepath.Dir(link.Path), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(targets[i], link.Path); err != nil {
			return err
		}
	}
	return nil
}

// Write lends the tree a private file.
func (l *Loan) Write(path string, data []byte) error {
	if err := l.note(lent{Path: path}); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (l *Loan) note(items ...lent) error {
	if len(items) == 0 {
		return nil
	}
	l.items = append(l.items, items...)
	data, err := json.Marshal(l.items)
	if err != nil {
		return err
	}
	if err := os.WriteFile(l.journal+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(l.journal+".new", l.journal)
}

// Return removes all that was lent. A link that the run replaced with a file of its own stays.
func (l *Loan) Return() error {
	for _, item := range l.items {
		if info, err := os.Lstat(item.Path); err != nil || item.Link && info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if err := os.Remove(item.Path); err != nil {
			return err
		}
		// A folder that was made for links goes too, or it could never be linked whole.
		for dir := filepath.Dir(item.Path); item.Link && dir != l.tree.dir && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	l.items = nil
	return os.RemoveAll(l.journal)
}
