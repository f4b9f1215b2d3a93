package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"driftless/internal/durable"
	"driftless/sources/tree"
)

// ErrDamaged says that the cache has lost an object. The next Fetch clones it again.
var ErrDamaged = errors.New("the git cache is damaged")

const (
	indexName    = "index.json"
	indexVersion = 1
)

// index lists what a cache's directory holds.
type index struct {
	Version int        `json:"version"`
	Packs   []packInfo `json:"packs"`
	// Tips and Shallows tell the remote what it need not send: the commits that were fetched, and
	// those whose parents were not.
	Tips     []string `json:"tips"`
	Shallows []string `json:"shallows"`
	Last     string   `json:"last"`
}

// store is the objects of one clone and of the fetches since. Its packs stay open, so they can be
// read after their files are removed; they close when no tree refers to the store any more.
type store struct {
	index   index
	damaged atomic.Bool

	mu     sync.Mutex // go-git's packs serve one reader at a time.
	packs  []*packfile.Packfile
	recent cache.Object
}

func newStore() *store {
	return &store{index: index{Version: indexVersion}, recent: weighed{cache.NewObjectLRU(4 * cache.MiByte)}}
}

func openStore(dir string) (*store, error) {
	s := newStore()
	var err error
	if s.index, err = durable.ReadJSON[index](filepath.Join(dir, indexName)); err != nil {
		return nil, err
	}
	if s.index.Version != indexVersion {
		return nil, fmt.Errorf("the git cache has format %d", s.index.Version)
	}
	for _, info := range s.index.Packs {
		pack, err := openPack(dir, info, s.recent)
		if err != nil {
			return nil, err
		}
		s.packs = append(s.packs, pack)
	}
	return s, nil
}

// save records the store with its last commit.
func (s *store) save(dir string, last plumbing.Hash) error {
	s.index.Last = last.String()
	if !slices.Contains(s.index.Tips, s.index.Last) {
		s.index.Tips = append(s.index.Tips[max(0, len(s.index.Tips)-maxPacks):], s.index.Last)
	}
	if err := durable.WriteJSON(filepath.Join(dir, indexName), s.index); err != nil {
		return err
	}
	return s.sweep(dir)
}

// sweep removes from dir every file that is not the store's.
func (s *store) sweep(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))
		if file.Name() != indexName && !slices.ContainsFunc(s.index.Packs, func(p packInfo) bool { return p.Name == name }) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

// add takes in a pack as it arrives.
func (s *store) add(dir string, content io.Reader) error {
	pack, info, err := receivePack(dir, content, s.recent)
	if err != nil {
		return err
	}
	s.index.Packs = append(s.index.Packs, info)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packs = append(s.packs, pack)
	return nil
}

// locate needs the lock.
func (s *store) locate(hash plumbing.Hash) (*packfile.Packfile, int64, error) {
	for _, pack := range s.packs {
		if offset, err := pack.FindOffset(hash); err == nil {
			return pack, offset, nil
		}
	}
	return nil, 0, plumbing.ErrObjectNotFound
}

func (s *store) has(hash plumbing.Hash) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _, err := s.locate(hash)
	return err == nil
}

// find returns the target's commit, if the store holds it.
func (s *store) find(t target) (plumbing.Hash, bool) {
	if t.prefix == "" {
		return t.commit, s.has(t.commit)
	}
	if strings.HasPrefix(s.index.Last, t.prefix) {
		return plumbing.NewHash(s.index.Last), true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var matches []plumbing.Hash
	for _, pack := range s.packs {
		entries, err := pack.Entries()
		if err != nil {
			return plumbing.ZeroHash, false
		}
		for entry, err := entries.Next(); err == nil; entry, err = entries.Next() {
			if strings.HasPrefix(entry.Hash.String(), t.prefix) && !slices.Contains(matches, entry.Hash) {
				matches = append(matches, entry.Hash)
			}
		}
	}
	if len(matches) != 1 {
		return plumbing.ZeroHash, false
	}
	return matches[0], true
}

// object reads an object that the store must hold, and checks it against its hash.
func (s *store) object(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pack, _, err := s.locate(hash)
	if err != nil {
		return nil, s.lost(hash, err)
	}
	object, err := pack.Get(hash)
	if err == nil && object.Hash() != hash {
		err = errors.New("its content has another hash")
	}
	if err != nil {
		return nil, s.lost(hash, err)
	}
	return object, nil
}

func (s *store) lost(hash plumbing.Hash, cause error) error {
	s.damaged.Store(true)
	return fmt.Errorf("%w, and the next fetch clones it again: object %.12s: %s", ErrDamaged, hash, cause.Error())
}

// Size implements tree.Blobs.
func (s *store) Size(entry tree.Entry) (size int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pack, offset, err := s.locate(plumbing.Hash(entry.Hash))
	if err == nil {
		size, err = pack.GetSizeByOffset(offset)
	}
	if err != nil {
		return 0, s.lost(plumbing.Hash(entry.Hash), err)
	}
	return size, nil
}

// Open implements tree.Blobs.
func (s *store) Open(entry tree.Entry) (io.ReadCloser, error) {
	object, err := s.object(plumbing.Hash(entry.Hash))
	if err != nil {
		return nil, err
	}
	return object.Reader()
}

func (s *store) text(entry tree.Entry) (string, error) {
	content, err := s.Open(entry)
	if err != nil {
		return "", err
	}
	defer content.Close()
	var text bytes.Buffer
	_, err = text.ReadFrom(content)
	return text.String(), err
}
