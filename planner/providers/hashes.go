package providers

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sync/singleflight"
	"golang.org/x/sys/unix"

	"driftless/internal/durable"
)

// Hash is a checksum as lock files write it: "h1:" of a package's files, or "zh:" of its archive.
type Hash string

// tick is longer than the step of the clock that stamps files. A file younger than this can
// change again and keep its stamps.
const tick = 20 * time.Millisecond

// Hashes computes the "h1:" hashes of packages, which takes a second for a large one, and
// remembers them on disk until a file changes. It is safe for concurrent use.
type Hashes struct {
	dir    string
	flight singleflight.Group
}

// NewHashes returns Hashes that remember in dir.
func NewHashes(dir string) *Hashes { return &Hashes{dir: dir} }

// remembered repeats its key, so that a damaged or misplaced file is not believed.
type remembered struct {
	Identity string
	Hash     Hash
}

// Of returns the hash of the package in dir, which may be a link.
func (h *Hashes) Of(dir string) (Hash, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	identity, changed, err := identify(dir)
	if err != nil {
		return "", err
	}
	hash, err, _ := h.flight.Do(identity, func() (any, error) {
		path := filepath.Join(h.dir, identity)
		if known, err := durable.ReadJSON[remembered](path); err == nil && known.Identity == identity {
			return known.Hash, nil
		}
		settled := time.Since(changed) > tick
		sum, err := dirhash.HashDir(dir, "", dirhash.Hash1)
		if err == nil && settled {
			// A file that changed meanwhile has another identity, so this entry is then never read.
			// If it cannot be written, the next call only hashes again.
			_ = durable.WriteJSON(path, remembered{identity, Hash(sum)})
		}
		return Hash(sum), err
	})
	if err != nil {
		return "", err
	}
	return hash.(Hash), nil
}

// identify digests what the file system says of each file. The change time is the part that no
// writer can set back.
func identify(dir string) (identity string, changed time.Time, err error) {
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", changed, err
	}
	digest := sha256.New()
	for _, name := range names {
		var stat unix.Stat_t
		if err := unix.Stat(filepath.Join(dir, name), &stat); err != nil {
			return "", changed, &os.PathError{Op: "stat", Path: filepath.Join(dir, name), Err: err}
		}
		fmt.Fprintf(digest, "%q %d %d %d %d %d\n", name, stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
		if at := time.Unix(stat.Ctim.Unix()); at.After(changed) {
			changed = at
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), changed, nil
}
