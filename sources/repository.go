package sources

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"driftless/internal/durable"
	"driftless/sources/gitrepo"
)

// repository is the origin of a source that is a git repository.
type repository struct {
	remote   *gitrepo.Remote
	tracked  *gitrepo.Cache
	previews *gitrepo.Merger
	dir      string
	// cacheName, under dir/git, follows from the address and the ref, so a change of either starts afresh.
	cacheName string
	// ref is empty until the default branch has been seen.
	ref atomic.Pointer[string]
}

// firstSeen is the default branch of a repository when it was first seen. Whoever changes the
// default later does not thereby change what is applied.
type firstSeen struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Branch  string `json:"branch"`
}

const (
	firstSeenName    = "branch.json"
	firstSeenVersion = 1
)

func openRepository(cfg Config, access *access, dir string) (*repository, error) {
	signers, err := gitrepo.ParseSigners(cfg.SigningKeys)
	if err != nil {
		return nil, err
	}
	r := &repository{remote: access.ownRemote(), dir: dir, cacheName: pin{access.own, cfg.Ref}.dir()}
	r.tracked = gitrepo.NewCache(filepath.Join(dir, "git", r.cacheName), r.remote, signers)
	r.previews = gitrepo.NewMerger(filepath.Join(dir, "git", r.cacheName+"-preview"), access.ownRemote(), signers)
	ref := cfg.Ref
	if ref == "" {
		ref, err = r.rememberedBranch()
	}
	r.ref.Store(&ref)
	return r, err
}

func (r *repository) rememberedBranch() (string, error) {
	file := filepath.Join(r.dir, firstSeenName)
	seen, err := durable.ReadJSON[firstSeen](file)
	switch {
	case err == nil && seen.Version > firstSeenVersion:
		return "", fmt.Errorf("%s was written by a newer driftless; upgrade, or set ref", file)
	case seen.URL != r.remote.Address.String(): // So it is if the file is damaged: like the rest of the cache, it is fetched again.
		return "", nil
	}
	return seen.Branch, nil
}

func (r *repository) head(ctx context.Context, offline bool) (*gitrepo.Commit, error) {
	if offline {
		return r.tracked.Last(), nil
	}
	ref := *r.ref.Load()
	if ref == "" {
		branch, err := r.remote.DefaultBranch(ctx)
		if err != nil {
			return nil, err
		}
		if err := durable.WriteJSON(filepath.Join(r.dir, firstSeenName), firstSeen{firstSeenVersion, r.remote.Address.String(), branch}); err != nil {
			return nil, err
		}
		ref = branch
		r.ref.Store(&ref)
	}
	commit, err := r.tracked.Fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	return commit, removeOthers(filepath.Join(r.dir, "git"), map[string]bool{r.cacheName: true, r.cacheName + "-preview": true})
}

func (r *repository) other(ctx context.Context, ref, onto string) (*gitrepo.Commit, error) {
	tracked := cmp.Or(*r.ref.Load(), gitrepo.Head)
	return r.previews.Merge(ctx, cmp.Or(ref, tracked), cmp.Or(onto, tracked))
}

func (r *repository) watch(ctx context.Context, _ func()) error {
	<-ctx.Done()
	return nil
}

func (r *repository) describe() (url, ref string) {
	return r.remote.Address.String(), strings.TrimPrefix(*r.ref.Load(), "refs/heads/")
}
