package tree

import (
	"path"
	"slices"
)

// Merge returns ours with the changes that lead from base, which may be nil, to theirs. It merges
// whole files: where both sides changed a path in different ways it takes theirs, and lists the
// path as contested. The three trees must share their Blobs.
func Merge(base, ours, theirs *Dir) (merged *Dir, contested []string) {
	m := merger{blobs: theirs.Blobs}
	merged = m.dir(".", base, ours, theirs)
	return merged, m.contested
}

type merger struct {
	blobs     Blobs
	contested []string
}

func (m *merger) dir(at string, base, ours, theirs *Dir) *Dir {
	var names []string
	for _, entry := range slices.Concat(ours.list(), theirs.list()) {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	var entries []Entry
	targets := map[string]string{}
	for _, name := range slices.Compact(names) {
		entry, from := m.entry(path.Join(at, name), base, ours, theirs)
		if entry.Kind == Symlink {
			targets[name] = from.Targets[name]
		}
		if entry.Kind != 0 {
			entries = append(entries, entry)
		}
	}
	return NewDir(entries, targets, m.blobs)
}

// entry returns what the merge has at a path, which is zero if nothing, and the side that it is from.
func (m *merger) entry(at string, base, ours, theirs *Dir) (Entry, *Dir) {
	name := path.Base(at)
	was, _ := base.Entry(name)
	our, _ := ours.Entry(name)
	their, _ := theirs.Entry(name)
	directoryOrNone := func(e Entry) bool { return e.Kind == Directory || e.Kind == 0 }
	switch {
	case their.same(was):
		return our, ours
	case our.same(was), our.same(their):
		return their, theirs
	case !directoryOrNone(our) || !directoryOrNone(their):
		m.contested = append(m.contested, at)
		return their, theirs
	}
	dir := m.dir(at, was.Dir, our.Dir, their.Dir)
	if len(dir.Entries) == 0 { // Git has no empty directories.
		return Entry{}, nil
	}
	return Entry{Name: name, Dir: dir, Hash: dir.Hash, Kind: Directory}, nil
}

func (e Entry) same(other Entry) bool { return e.Kind == other.Kind && e.Hash == other.Hash }
