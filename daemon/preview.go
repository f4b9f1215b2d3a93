package daemon

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"go.uber.org/zap"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/daemon/review"
	"driftless/daemon/store"
	"driftless/internal/stack"
	"driftless/sources"
)

// maxPreviews is how many previews are planned at once.
const maxPreviews = 1

// Preview implements api.Service.
func (d *Daemon) Preview(ctx context.Context, id stack.ID, ref string) (api.Preview, error) {
	pushed, err := pushedRef(ref)
	if err != nil {
		return api.Preview{}, err
	}
	preview, err := d.preview(ctx, id, pushed)
	if fault, ok := errors.AsType[*api.Error](err); ok { // It is to quote what was typed.
		err = api.Errorf(fault.Code, "%s", strings.ReplaceAll(fault.Message, strconv.Quote(pushed), strconv.Quote(ref)))
	}
	return preview, err
}

// pushedRef keeps a person's ref to what branches and tags reach. A forge serves the commits of forks
// too, by refs of its own and by their hashes, and a plan would run their code with the stack's credentials.
func pushedRef(ref string) (string, error) {
	name := plumbing.ReferenceName(ref)
	switch {
	case strings.HasPrefix(ref, "refs/") && !name.IsBranch() && !name.IsTag():
		return "", api.Errorf(api.CodeForbidden, "%s is no branch or tag, so it may hold a fork's code; read that code, and push it to a branch", ref)
	case plumbing.IsHash(ref):
		// A whole hash is asked of the server. A shortened one is looked for in the history of branches and tags.
		return ref[:len(ref)-1], nil
	}
	return ref, nil
}

// preview trusts the ref.
func (d *Daemon) preview(ctx context.Context, id stack.ID, ref string) (api.Preview, error) {
	select {
	case d.previews <- struct{}{}:
		defer func() { <-d.previews }()
	case <-ctx.Done():
		return api.Preview{}, ctx.Err()
	}
	d.prime()
	// What a push adds meanwhile is in the state and not in the merge, and so would look deleted.
	for {
		before := d.foundNow(id)
		preview, err := d.previewOnce(ctx, id, ref)
		if err != nil || sameStack(before, d.foundNow(id)) {
			return preview, err
		}
	}
}

// foundNow is a stack as the tracked revision has it, or zero.
func (d *Daemon) foundNow(id stack.ID) sources.Stack {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.entries[id]; e != nil {
		return e.found
	}
	return sources.Stack{}
}

func (d *Daemon) previewOnce(ctx context.Context, id stack.ID, ref string) (api.Preview, error) {
	revision, err := d.revisionAt(ctx, id.Source(), ref)
	if err != nil {
		return api.Preview{}, err
	}
	d.mu.Lock()
	stacks := d.present(id.Source(), revision)
	found, present := stacks[id]
	around := d.surroundings(found, stacks)
	t := &reconcile.Turn{Tools: *d.tools.Load(), Record: store.Record{ID: id}, Target: d.targetOf(id, revision, found), Run: reconcile.NewRun(id, "", "")}
	e := d.entries[id]
	if e != nil {
		t.Record = e.Record
	} else if tracked := d.sources[id.Source()]; tracked != nil && tracked.revision != nil {
		t.Tracking.Fresh = !tracked.revision.HasDir(found.Spec.Dir)
	}
	d.mu.Unlock()
	switch {
	case present:
		return t.Preview(ctx, around), ctx.Err()
	case e != nil:
		return t.PreviewRemoval(), nil
	}
	return api.Preview{}, api.Errorf(api.CodeNotFound, "%s has no stack %s", ref, id)
}

// surroundings is what the other stacks of a previewed revision mean for one of them.
func (d *Daemon) surroundings(found sources.Stack, stacks map[stack.ID]sources.Stack) reconcile.Surroundings {
	around := reconcile.Surroundings{Owners: map[stack.Location]stack.ID{}}
	for _, dependency := range found.Spec.Dependencies {
		if d.mayChange(dependency.Stack, stacks, map[stack.ID]bool{}) {
			around.Unsettled = append(around.Unsettled, dependency)
		}
	}
	for id, e := range d.entries {
		// A stack that the merge removes hands its state on.
		if _, stays := stacks[id]; id != found.Spec.ID && (stays || id.Source() != found.Spec.ID.Source()) {
			around.Owners[e.Ledger.Memory.Location] = id
		}
	}
	return around
}

// mayChange reports whether a stack, or one that it depends on, is not in sync with what a previewed revision asks of it.
func (d *Daemon) mayChange(id stack.ID, stacks map[stack.ID]sources.Stack, visited map[stack.ID]bool) bool {
	if visited[id] {
		return false
	}
	visited[id] = true
	e := d.entries[id]
	return e == nil || !e.readyForDependents() || !sameStack(e.found, stacks[id]) ||
		slices.ContainsFunc(e.found.Spec.Dependencies, func(next stack.Dependency) bool { return d.mayChange(next.Stack, stacks, visited) })
}

func (d *Daemon) revisionAt(ctx context.Context, source, ref string) (*sources.Revision, error) {
	d.prime()
	d.mu.Lock()
	src := d.sources[source]
	d.mu.Unlock()
	if src == nil {
		return nil, api.Errorf(api.CodeNotFound, "there is no source %q", source)
	}
	revision, err := src.handle.Preview(ctx, ref)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%s", d.masked(err))
	}
	return revision, nil
}

// affected lists the stacks that merging a commit into the tracked revision would add, change or remove.
func (d *Daemon) affected(ctx context.Context, source, commit string) (ids []stack.ID, err error) {
	revision, err := d.revisionAt(ctx, source, commit)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	present := d.present(source, revision)
	for id, found := range present {
		if e := d.entries[id]; e == nil || !sameStack(e.found, found) {
			ids = append(ids, id)
		}
	}
	for id, e := range d.entries {
		if _, stays := present[id]; !stays && id.Source() == source && e.tracked() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// newReviewer returns nil for a source with no forge.
func (d *Daemon) newReviewer(src *source, publicURL string) (*review.Reviewer, error) {
	if src.cfg.Forge == nil {
		return nil, nil
	}
	name := src.cfg.Name
	return review.New(review.Config{
		Source: src.cfg, PublicURL: publicURL, File: filepath.Join(string(d.layout), "forges", stack.ID(name).Slug()+".json"),
		Daemon: d, Preview: d.preview, Log: d.log.With(zap.String("source", name)),
		Affected: func(ctx context.Context, commit string) ([]stack.ID, error) { return d.affected(ctx, name, commit) },
		Branch: func() string {
			_, ref := src.handle.Describe()
			return ref
		},
	})
}
