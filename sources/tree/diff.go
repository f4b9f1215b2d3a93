package tree

// Diff calls visit for each path at which two trees differ, a directory before what it holds.
// Either tree may be nil. Where visit returns false, Diff does not look inside.
func Diff(before, after *Dir, visit func(before, after Node) bool) {
	diff(Node{Entry: Entry{Dir: before}, Path: "."}, Node{Entry: Entry{Dir: after}, Path: "."}, visit)
}

func diff(before, after Node, visit func(before, after Node) bool) {
	olds, news := before.Dir.list(), after.Dir.list()
	for len(olds)+len(news) > 0 {
		var was, is Entry
		switch {
		case len(news) == 0 || len(olds) > 0 && olds[0].Name < news[0].Name:
			was, is, olds = olds[0], Entry{Name: olds[0].Name}, olds[1:]
		case len(olds) == 0 || news[0].Name < olds[0].Name:
			was, is, news = Entry{Name: news[0].Name}, news[0], news[1:]
		default:
			was, is, olds, news = olds[0], news[0], olds[1:], news[1:]
		}
		if was.Kind == is.Kind && was.Hash == is.Hash {
			continue
		}
		if from, to := before.Child(was), after.Child(is); visit(from, to) {
			diff(from, to, visit)
		}
	}
}

func (d *Dir) list() []Entry {
	if d == nil {
		return nil
	}
	return d.Entries
}

// Changes says at which paths two trees differ.
type Changes struct {
	paths map[string]struct{}
	// everything is set when a symlink changed, for then a path may lead somewhere new although
	// nothing at the end of it changed.
	everything bool
}

// Compare finds the changes from one tree to the next. After no tree, everything has changed.
func Compare(before, after *Dir) Changes {
	changes := Changes{paths: map[string]struct{}{}, everything: before == nil}
	if before == nil || before.Hash == after.Hash {
		return changes
	}
	changes.paths["."] = struct{}{}
	Diff(before, after, func(was, is Node) bool {
		changes.paths[is.Path] = struct{}{}
		changes.everything = changes.everything || redirects(was) || redirects(is)
		return !changes.everything
	})
	return changes
}

func redirects(node Node) bool { return node.Kind == Symlink || node.Dir != nil && node.Dir.Err != nil }

// Touch reports whether what the path leads to, or anything under it, may have changed.
func (c Changes) Touch(name string) bool {
	_, changed := c.paths[name]
	return changed || c.everything
}
