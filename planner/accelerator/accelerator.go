// Package accelerator spares a plan the work that never changes: hashing each provider, and
// building and decoding its schema.
//
// A Front is a gRPC server that the engine takes for its providers, through TF_REATTACH_PROVIDERS.
// It answers schema calls from a cache, cut down to the types in use, and forwards every other call
// as raw bytes to a real provider. Applies never use it.
package accelerator

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"driftless/planner/providers"
)

// layout names the folder of this version of the cache, so that no other version reads it.
const layout = "v1"

// Accelerator starts fronts. All that it remembers is on disk, and it is safe for concurrent use.
type Accelerator struct {
	hashes  *providers.Hashes
	schemas schemaCache
}

// New returns an Accelerator that keeps verified hashes and schemas in cacheDir.
func New(cacheDir string) *Accelerator {
	dir := filepath.Join(cacheDir, layout)
	return &Accelerator{providers.NewHashes(filepath.Join(dir, "hashes")), schemaCache{filepath.Join(dir, "schemas")}}
}

// Run describes an initialised module, as the engine will see it.
type Run struct {
	ModuleDir  string
	DataDir    string   // TF_DATA_DIR
	ModuleDirs []string // Every module's directory, absolute or from ModuleDir.
	Env        map[string]string
	Secret     []string  // The names in Env whose values rotate.
	StateTypes []string  // The resource types in the state, as last seen.
	Log        io.Writer // Close writes a crashed provider's last words here. It may be nil.
	// StateOnly says that the engine will only read state, so no provider is started ahead of need.
	StateOnly bool
}

// Start verifies the run's providers against its lock file, and starts them behind a Front. The
// context bounds only the start: a cancelled engine still needs its providers, to stop cleanly.
// After any error, use the stock engine.
func (a *Accelerator) Start(ctx context.Context, run Run) (*Front, error) {
	locks, err := providers.ReadLock(run.ModuleDir)
	if err != nil {
		return nil, err
	}
	if len(locks) == 0 || overridesProviders(run) {
		return nil, ErrStandAside
	}
	types, err := typesInUse(run)
	if err != nil {
		return nil, err
	}
	front, err := newFront(run, len(locks))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, front.cancel)()
	var group errgroup.Group
	for i, lock := range locks {
		group.Go(func() (err error) {
			front.providers[i], err = a.provide(front, lock, types)
			if err == nil {
				err = front.providers[i].listen(filepath.Join(front.keeper.dir, fmt.Sprint(i)))
			}
			if err != nil {
				return fmt.Errorf("provider %s: %w", lock.Address, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		front.Close()
		return nil, err
	}
	return front, nil
}

// provide starts one provider. With its schemas cached it waits for nothing, so that the provider
// and the engine start side by side.
func (a *Accelerator) provide(front *Front, lock providers.Locked, types typeSet) (*provider, error) {
	path, hash, err := a.verify(lock, front.run.DataDir)
	if err != nil {
		return nil, err
	}
	key := cacheKey(hash, front.run)
	cached, hit, err := a.schemas.load(key)
	if err != nil {
		return nil, err
	}
	p := &provider{front: front, release: lock.Release, path: path, cached: hit, described: make(chan struct{})}
	if !hit || !front.run.StateOnly {
		p.spare = p.launch()
	}
	if hit {
		p.protocol = cached.protocol
		p.describe(cached, nil, types)
		return p, nil
	}
	first := p.spare
	if err := first.wait(front.ctx); err != nil {
		return nil, err
	}
	p.protocol = first.protocol
	front.work.Go(func() {
		live, err := first.schemas(front.ctx)
		p.describe(live, err, types)
		if err == nil && live.cacheable() {
			_ = a.schemas.store(key, live) // If it cannot be kept, the next run asks again.
		}
	})
	return p, nil
}

// verify redoes the check that reattaching turns off, and finds the program as the engine would.
func (a *Accelerator) verify(lock providers.Locked, dataDir string) (string, providers.Hash, error) {
	dir := lock.Dir(dataDir)
	hash, err := a.hashes.Of(dir)
	if err != nil {
		return "", "", fault{causeChecksum, err}
	}
	if len(lock.Hashes) > 0 && !slices.Contains(lock.Hashes, hash) {
		return "", "", fault{causeChecksum, fmt.Errorf("version %s matches no checksum in %s", lock.Version, providers.LockFile)}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", "", err
	}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), "terraform-provider-"+lock.Type())
		if ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(dir, entry.Name()), hash, nil
		}
	}
	return "", "", fmt.Errorf("%s holds no program", dir)
}
