package daemon

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"time"

	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/sources"
	"driftless/sources/manifest"
)

// maxRemovals is how many stacks with resources may leave at once and still be destroyed unasked.
const maxRemovals = 3

// track brings a source's entries in line with a revision, and queues those whose inputs changed.
func (d *Daemon) track(src *source, revision *sources.Revision) {
	previous, previousOrigin := src.revision, src.origin
	url, _ := src.handle.Describe()
	src.revision, src.origin = revision, url+" "+src.cfg.Ref
	now := time.Now().UTC()

	present := d.present(src.cfg.Name, revision)
	unseen := len(src.cfg.Paths) > 0 && previous != nil && revision.MovesUnseen(previous)
	fresh := previous != nil && previousOrigin == src.origin && !unseen && !d.doubtLeaves(src.cfg.Name, present)
	var changed []*entry
	for id, found := range present {
		e := d.entries[id]
		if e == nil {
			e = d.admit(store.Record{ID: id})
			e.Tracking.Fresh = fresh && !previous.HasDir(found.Spec.Dir)
		}
		if d.retarget(e, revision, found, src.origin, now) {
			changed = append(changed, e)
		}
	}

	var left []*entry
	for id, e := range d.entries {
		if _, stays := present[id]; !stays && id.Source() == src.cfg.Name && d.leave(e, revision, src.origin, now) {
			left = append(left, e)
		}
	}
	holdsResources := func(e *entry) bool { return e.Tracking.Presence == store.Removed && e.Ledger.Memory.Seen.Resources > 0 }
	if unseen || len(slices.DeleteFunc(slices.Clone(left), func(e *entry) bool { return !holdsResources(e) })) > maxRemovals {
		for _, e := range left {
			e.Tracking.Suspicious = true
		}
	}

	if changed = append(changed, left...); len(changed) > 0 {
		d.indexDependents()
	}
	slices.SortFunc(changed, func(a, b *entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range changed {
		d.reconsider(e, stack.TriggerPush)
		d.publish(e)
	}
	for _, e := range left {
		d.wakeClaimants(e.ID)
	}
}

// doubtLeaves reports whether a revision removes a stack that creates nothing without a person's
// word, and has no state to be known by. Any directory that it adds may be that stack, moved.
func (d *Daemon) doubtLeaves(source string, present map[stack.ID]sources.Stack) bool {
	for id, e := range d.entries {
		if _, stays := present[id]; stays || id.Source() != source || !e.tracked() {
			continue
		}
		memory := e.Ledger.Memory
		if len(e.Ledger.Blocks) == 0 && (e.destroyed() || memory.Restored || memory.Resembled != "" || !memory.Applied && !e.Tracking.Fresh) {
			return true
		}
	}
	return false
}

// present maps each ID to the stack that a revision gives it. A broken manifest keeps the stacks
// that its directory had, and a name stays with the directory that held it.
func (d *Daemon) present(source string, revision *sources.Revision) map[stack.ID]sources.Stack {
	present := make(map[stack.ID]sources.Stack, len(revision.Stacks))
	faults := map[string]error{}
	for _, broken := range revision.Broken {
		faults[broken.Dir] = broken.Err
	}
	if len(faults) > 0 {
		covered := map[string]bool{}
		for id, e := range d.entries {
			if dir := e.Tracking.Spec.Dir; id.Source() == source && faults[dir] != nil {
				present[id], covered[dir] = sources.Stack{Spec: e.Tracking.Spec, Err: faults[dir]}, true
			}
		}
		for dir := range covered {
			delete(faults, dir)
		}
	}

	var rivals []sources.Stack
	claim := func(found sources.Stack) {
		id := found.Spec.ID
		holder, taken := present[id]
		if e := d.entries[id]; taken && e != nil && e.Tracking.Spec.Dir == found.Spec.Dir {
			holder, found = found, holder
		}
		if !taken {
			present[id] = found
			return
		}
		found.Err = fmt.Errorf("%s: the name %s belongs to %s; give this stack another name", path.Join(found.Spec.Dir, manifest.FileName), id, holder.Spec.Dir)
		present[id], rivals = holder, append(rivals, found)
	}
	for _, found := range revision.Stacks {
		claim(found)
	}
	for _, broken := range revision.Broken {
		if faults[broken.Dir] != nil {
			claim(sources.Stack{Spec: stack.Spec{ID: broken.ID, Dir: broken.Dir}, Err: broken.Err})
		}
	}
	// A second claimant is shown under the name that its path would give it.
	for _, rival := range rivals {
		id := manifest.ID(source, rival.Spec.Dir)
		if rival.Spec.Label != "" {
			id += stack.ID(":" + rival.Spec.Label)
		}
		if _, taken := present[id]; taken {
			id += stack.ID("@" + rival.Spec.Dir)
		}
		rival.Spec.ID = id
		present[id] = rival
	}
	return present
}

// retarget points an entry at a revision, and reports whether the stack differs in it.
func (d *Daemon) retarget(e *entry, revision *sources.Revision, found sources.Stack, origin string, now time.Time) bool {
	was, known := e.found, e.revision != nil
	e.revision, e.found = revision, found
	if known && sameStack(was, found) && e.Tracking.Origin == origin {
		return false
	}
	tracking := e.Tracking
	tracking.Spec, tracking.Origin = found.Spec, origin
	if !e.tracked() {
		tracking.Presence, tracking.Since, tracking.Suspicious = store.Tracked, now, false
		delete(d.departed, e.ID)
	}
	if !reflect.DeepEqual(tracking, e.Tracking) {
		d.dirty[e.ID] = e
	}
	e.Tracking = tracking
	return true
}

func sameStack(a, b sources.Stack) bool {
	return a.Digest == b.Digest && fmt.Sprint(a.Err) == fmt.Sprint(b.Err) && reflect.DeepEqual(a.Spec, b.Spec)
}

// leave marks an entry that a revision does not list, and reports whether that is news.
func (d *Daemon) leave(e *entry, revision *sources.Revision, origin string, now time.Time) bool {
	dir := e.Tracking.Spec.Dir
	hidden := revision.HasManifest(dir) && !slices.ContainsFunc(revision.Stacks, func(s sources.Stack) bool { return s.Spec.Dir == dir })
	switch {
	case e.Tracking.Presence == store.Untracked: // Whatever git does with it, nobody is looking.
		return false
	case hidden:
		d.depart(e, store.Untracked, now)
	case e.tracked():
		if e.destroyed() {
			e.Tracking.Pause = nil
		}
		d.depart(e, store.Removed, now)
		e.Tracking.Suspicious = e.Tracking.Origin != origin
	default:
		return e.wanted == ""
	}
	return true
}

func (d *Daemon) depart(e *entry, presence store.Presence, now time.Time) {
	e.Tracking.Presence, e.Tracking.Since = presence, now
	e.revision, e.found = nil, sources.Stack{}
	d.departed[e.ID], d.dirty[e.ID] = e, e
	d.dequeue(e)
}

// untrackOrphans leaves alone the stacks whose source has left the configuration.
func (d *Daemon) untrackOrphans() {
	for id, e := range d.entries {
		if e.orphan = d.sources[id.Source()] == nil; e.orphan {
			if e.Tracking.Presence != store.Untracked {
				d.depart(e, store.Untracked, time.Now().UTC())
			}
			d.reconsider(e, stack.TriggerConfig)
			d.publish(e)
		}
	}
}

func (d *Daemon) hasStacks(src *source) bool {
	for id := range d.entries {
		if id.Source() == src.cfg.Name {
			return true
		}
	}
	return false
}

func (d *Daemon) indexDependents() {
	d.dependents = map[stack.ID][]*entry{}
	for _, e := range d.entries {
		for _, dependency := range e.found.Spec.Dependencies {
			d.dependents[dependency.Stack] = append(d.dependents[dependency.Stack], e)
		}
	}
}
