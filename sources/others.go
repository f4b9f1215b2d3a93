package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	gitconfig "github.com/go-git/go-git/v5/config"
	"golang.org/x/sync/errgroup"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/gitrepo"
	"driftless/sources/tree"
)

const maxSubmoduleDepth = 8

// pin is a ref of another repository: a submodule's commit, or a remote root module's ref.
type pin struct {
	address gitrepo.Address
	ref     string
}

// dir names the pin's cache.
func (p pin) dir() string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(p.address.String()+"\n"+p.ref)))
}

// outcome is what came of fetching a pin: a commit, or why not.
type outcome struct {
	commit  *gitrepo.Commit
	failure string
}

// others holds the caches of the other repositories that a source's revisions draw on.
type others struct {
	access *access
	dir    string
	caches map[string]*gitrepo.Cache
}

func newOthers(access *access, dir string) *others {
	return &others{access: access, dir: dir, caches: map[string]*gitrepo.Cache{}}
}

// pass is the use of them for one revision. It asks for each pin once.
type pass struct {
	*others
	ctx     context.Context
	offline bool

	mu      sync.Mutex
	fetches map[string]func() outcome
	trees   map[nested]func() (*tree.Dir, error)
	used    map[pin]outcome
}

// nested is a pin at a depth of submodules.
type nested struct {
	pin
	depth int
}

func (o *others) begin(ctx context.Context, offline bool) *pass {
	return &pass{
		others: o, ctx: ctx, offline: offline,
		fetches: map[string]func() outcome{}, trees: map[nested]func() (*tree.Dir, error){}, used: map[pin]outcome{},
	}
}

// inParallel lets one slow host cost a fetch its wait once, and not once a repository.
func inParallel[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(16)
	for i, item := range items {
		group.Go(func() error { do(i, item); return nil })
	}
	_ = group.Wait() // No call fails.
}

func (p *pass) fetch(wanted pin) outcome {
	name := wanted.dir()
	p.mu.Lock()
	if p.caches[name] == nil {
		p.caches[name] = gitrepo.NewCache(filepath.Join(p.dir, name), p.access.remote(wanted.address), nil)
	}
	cache := p.caches[name]
	if p.fetches[name] == nil {
		p.fetches[name] = sync.OnceValue(func() outcome { return p.ask(cache, wanted.ref) })
	}
	once := p.fetches[name]
	p.mu.Unlock()
	return once()
}

func (p *pass) ask(cache *gitrepo.Cache, ref string) outcome {
	if p.offline {
		if commit := cache.Last(); commit != nil {
			return outcome{commit: commit}
		}
		return outcome{failure: "it has not been fetched yet"}
	}
	commit, err := cache.Fetch(p.ctx, ref)
	if err != nil {
		return outcome{failure: err.Error()}
	}
	return outcome{commit: commit}
}

// moved reports whether any pin now comes to something else.
func (p *pass) moved(before map[pin]outcome) bool {
	pins := slices.Collect(maps.Keys(before))
	differs := make([]bool, len(pins))
	inParallel(pins, func(i int, wanted pin) { differs[i] = p.fetch(wanted) != before[wanted] })
	return slices.Contains(differs, true)
}

// tree gives a pin's files with its submodules. It fills those in once, however often the pin is repeated.
func (p *pass) tree(wanted pin, depth int) (*tree.Dir, error) {
	got, key := p.fetch(wanted), nested{wanted, depth}
	p.mu.Lock()
	p.used[wanted] = got
	if p.trees[key] == nil {
		p.trees[key] = sync.OnceValues(func() (*tree.Dir, error) {
			if got.commit == nil {
				return nil, errors.New(got.failure)
			}
			return p.withSubmodules(got.commit.Tree, wanted.address, depth)
		})
	}
	once := p.trees[key]
	p.mu.Unlock()
	return once()
}

// withSubmodules fills in a tree's submodules. One that cannot be had fails only the stacks that use it.
func (p *pass) withSubmodules(root *tree.Dir, from gitrepo.Address, depth int) (*tree.Dir, error) {
	file := root.At(".gitmodules")
	if !file.Regular() {
		return root, nil
	}
	content, err := file.Head(hclfile.MaxSize)
	if err != nil {
		return nil, err
	}
	if len(content) > hclfile.MaxSize {
		return nil, fmt.Errorf(".gitmodules is larger than the limit of %d MiB", hclfile.MaxSize>>20)
	}
	declared := gitconfig.NewModules()
	if err := declared.Unmarshal(hclfile.Clean(content)); err != nil {
		return nil, fmt.Errorf(".gitmodules: %w", err)
	}
	urls := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(declared.Submodules)) {
		if submodule := declared.Submodules[name]; root.At(path.Clean(submodule.Path)).Kind == tree.Foreign {
			urls[path.Clean(submodule.Path)] = submodule.URL
		}
	}
	places := slices.Sorted(maps.Keys(urls))
	trees := make([]*tree.Dir, len(places))
	inParallel(places, func(i int, place string) {
		var err error
		if trees[i], err = p.submodule(from, urls[place], root.At(place).Hash, depth); err != nil {
			trees[i] = tree.Unavailable(fmt.Errorf("submodule %s: %w", place, err))
		}
	})
	for i, place := range places {
		root = root.Graft(place, trees[i])
	}
	return root, root.CheckLimits()
}

func (p *pass) submodule(from gitrepo.Address, url string, commit tree.Hash, depth int) (*tree.Dir, error) {
	if depth == maxSubmoduleDepth {
		return nil, fmt.Errorf("submodules are nested deeper than the limit of %d", maxSubmoduleDepth)
	}
	address, err := from.Submodule(url)
	if err != nil {
		return nil, err
	}
	return p.tree(pin{address, commit.String()}, depth+1)
}

// remoteModules is a remoteFetcher.
func (p *pass) remoteModules(wanted []stack.RemoteModule) map[stack.RemoteModule]*tree.Dir {
	trees := make([]*tree.Dir, len(wanted))
	inParallel(wanted, func(i int, module stack.RemoteModule) {
		address, err := gitrepo.ParseAddress(module.URL)
		if err == nil {
			trees[i], err = p.tree(pin{address, cmp.Or(module.Ref, gitrepo.Head)}, 0)
		}
		if err != nil {
			trees[i] = tree.Unavailable(fmt.Errorf("remote module: %w", err))
		}
	})
	found := map[stack.RemoteModule]*tree.Dir{}
	for i, module := range wanted {
		found[module] = trees[i]
	}
	return found
}

// prune removes the caches that the pass did not use.
func (p *pass) prune() error {
	kept := map[string]bool{}
	for used := range p.used {
		kept[used.dir()] = true
	}
	maps.DeleteFunc(p.caches, func(name string, _ *gitrepo.Cache) bool { return !kept[name] })
	return removeOthers(p.dir, kept)
}

// removeOthers empties a directory, which may be missing, of all but the kept names.
func removeOthers(dir string, kept map[string]bool) (err error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
