package sources

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"driftless/sources/gitrepo"
	"driftless/sources/tree"
)

// follower makes each revision of a series from the one before.
type follower struct {
	reader reader
	others *others
	// checkout, if set, is kept at the current revision.
	checkout *tree.Checkout
	// base has the revision that the next is built on, and shares all that is unchanged with.
	base    *atomic.Pointer[Revision]
	turn    *semaphore.Weighted
	current atomic.Pointer[Revision]
}

func newFollower(read reader, access *access, dir string, checkout *tree.Checkout) *follower {
	f := &follower{reader: read, others: newOthers(access, dir), checkout: checkout, turn: semaphore.NewWeighted(1)}
	f.base = &f.current
	return f
}

// advance makes the revision of what head gives the current one. Offline, it keeps any that it has.
func (f *follower) advance(ctx context.Context, offline bool, head func() (*gitrepo.Commit, error)) (*Revision, error) {
	if err := f.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.turn.Release(1)
	if current := f.current.Load(); offline && current != nil {
		return current, nil
	}
	next, err := f.step(ctx, offline, head)
	if errors.Is(err, gitrepo.ErrDamaged) || errors.Is(err, tree.ErrChanged) { // A second reading cures both.
		next, err = f.step(ctx, offline, head)
	}
	if err != nil {
		return nil, err
	}
	f.current.Store(next)
	return next, nil
}

func (f *follower) step(ctx context.Context, offline bool, head func() (*gitrepo.Commit, error)) (*Revision, error) {
	commit, err := head()
	if err != nil || commit == nil {
		return nil, err
	}
	next := f.current.Load()
	pass := f.others.begin(ctx, offline)
	if next == nil || next.head != commit || pass.moved(next.others) {
		if next, err = f.revise(commit, f.base.Load(), pass); err != nil {
			return nil, err
		}
	}
	if f.checkout != nil {
		err = f.checkout.Update(next.root)
	}
	return next, err
}

func (f *follower) revise(commit *gitrepo.Commit, last *Revision, pass *pass) (*Revision, error) {
	root, err := pass.withSubmodules(commit.Tree, f.others.access.own, 0)
	if err != nil {
		return nil, err
	}
	next, err := f.reader.read(root, last, pass.remoteModules)
	// What failed because the caller gave up is no fault of a stack's.
	if err = errors.Join(err, pass.ctx.Err()); err != nil {
		return nil, err
	}
	next.Commit, next.Subject, next.head, next.others = commit.Hash, commit.Subject, commit, pass.used
	return next, pass.prune()
}
