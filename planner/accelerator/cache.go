package accelerator

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"driftless/internal/durable"
)

// retention is how long an unused schema is kept.
const retention = 30 * 24 * time.Hour

// schemaCache keeps whole schemas on disk: a small entry for each key, and the answers under their
// own digest, for most environments give the same ones.
type schemaCache struct{ dir string }

// entry says where a key's answers are, and how to read them.
type entry struct {
	Content      string // The provider's schema, then its identity schemas.
	ProviderSize int
	Protocol     protocol
	HasIdentity  bool
	Checksum     uint32
}

// checksum covers the entry and its content. It is read at every run, where SHA-256 would show.
func (e entry) checksum(content []byte) uint32 {
	e.Checksum = 0
	return crc32.Update(crc32.ChecksumIEEE(content), crc32.IEEETable, fmt.Append(nil, e))
}

func (c schemaCache) entryPath(key string) string { return filepath.Join(c.dir, key+".json") }

// load reads a key's schemas. A damaged entry is an error once, for it is removed.
func (c schemaCache) load(key string) (cached schemas, hit bool, err error) {
	var known entry
	var content []byte
	data, err := c.use(c.entryPath(key))
	if err == nil {
		err = json.Unmarshal(data, &known)
	}
	if err == nil {
		content, err = c.use(filepath.Join(c.dir, filepath.Base(known.Content)))
	}
	if err == nil && known.checksum(content) != known.Checksum {
		err = errors.New("wrong checksum")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return schemas{}, false, nil
	} else if err != nil {
		os.Remove(c.entryPath(key))
		return schemas{}, false, fault{causeCache, fmt.Errorf("its cached schema is damaged: %w", err)}
	}
	return schemas{known.Protocol, content[:known.ProviderSize], content[known.ProviderSize:], known.HasIdentity}, true, nil
}

// use reads a file, and marks it as wanted.
func (c schemaCache) use(path string) ([]byte, error) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst it expires early.
	return os.ReadFile(path)
}

// store keeps a key's schemas. It writes the content even if it is there, which mends a damaged copy.
func (c schemaCache) store(key string, whole schemas) error {
	provider, providerErr := canonical(whole.provider)
	identity, identityErr := canonical(whole.identity)
	if err := errors.Join(providerErr, identityErr); err != nil {
		return err
	}
	content := slices.Concat(provider, identity)
	known := entry{fmt.Sprintf("%x.pb", sha256.Sum256(content)), len(provider), whole.protocol, whole.hasIdentity, 0}
	known.Checksum = known.checksum(content)
	if err := durable.WriteFile(filepath.Join(c.dir, known.Content), content); err != nil {
		return err
	}
	return errors.Join(durable.WriteJSON(c.entryPath(key), known), c.expire())
}

func (c schemaCache) expire() error {
	files, err := os.ReadDir(c.dir)
	for _, file := range files {
		if info, statErr := file.Info(); statErr == nil && time.Since(info.ModTime()) > retention {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, file.Name())))
		}
	}
	return err
}
