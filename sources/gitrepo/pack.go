package gitrepo

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// packInfo names a pack's two files. They are not synced to disk: the checksum here and the one
// in the .idx file show what a crash did to them, and then the cache is cloned again.
type packInfo struct {
	Name string `json:"name"`
	CRC  uint32 `json:"crc"`
}

func receivePack(dir string, content io.Reader, recent cache.Object) (*packfile.Packfile, packInfo, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, packInfo{}, err
	}
	file, err := os.CreateTemp(dir, "incoming")
	if err != nil {
		return nil, packInfo{}, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(io.MultiWriter(file, sum), content); err != nil {
		return nil, packInfo{}, err
	}
	objects, name, err := indexPack(file)
	if err != nil {
		return nil, packInfo{}, err
	}
	var encoded bytes.Buffer
	if _, err := idxfile.NewEncoder(&encoded).Encode(objects); err != nil {
		return nil, packInfo{}, err
	}
	base := filepath.Join(dir, name)
	if err := errors.Join(os.WriteFile(base+".idx", encoded.Bytes(), 0o600), os.Rename(file.Name(), base+".pack")); err != nil {
		return nil, packInfo{}, err
	}
	info := packInfo{Name: name, CRC: sum.Sum32()}
	pack, err := openPack(dir, info, recent)
	return pack, info, err
}

func indexPack(file *os.File) (objects *idxfile.MemoryIndex, name string, err error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, "", err
	}
	var writer idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(file), &writer)
	if err != nil {
		return nil, "", err
	}
	checksum, err := parser.Parse()
	if err != nil {
		return nil, "", err
	}
	objects, err = writer.Index()
	return objects, checksum.String(), err
}

func openPack(dir string, info packInfo, recent cache.Object) (*packfile.Packfile, error) {
	base := filepath.Join(dir, info.Name)
	encoded, err := os.Open(base + ".idx")
	if err != nil {
		return nil, err
	}
	defer encoded.Close()
	objects := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(encoded).Decode(objects); err != nil {
		return nil, err
	}
	file, err := osfs.Default.Open(base + ".pack")
	if err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil || sum.Sum32() != info.CRC {
		return nil, errors.Join(ErrDamaged, err, file.Close())
	}
	// Given a file system, go-git would open the pack again by its name to read a large object.
	return packfile.NewPackfileWithCache(objects, nil, file, recent, 0), nil
}

// weighed is a cache that counts what each object costs beside its content. go-git's counts only
// the content, and so holds ten times its limit in small files.
type weighed struct{ cache.Object }

type withOverhead struct{ plumbing.EncodedObject }

func (o withOverhead) Size() int64 { return o.EncodedObject.Size() + 256 }

func (w weighed) Put(object plumbing.EncodedObject) { w.Object.Put(withOverhead{object}) }

func (w weighed) Get(hash plumbing.Hash) (plumbing.EncodedObject, bool) {
	held, found := w.Object.Get(hash)
	if !found {
		return nil, false
	}
	return held.(withOverhead).EncodedObject, true
}
