package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"driftless/internal/durable"
)

// loadKey reads the key with which outputs and plans are encrypted, so that a copy of the
// database alone gives none of them away. A new database gets a new key.
func (s *Store) loadKey(path string) error {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		var stacks int
		if err := s.db.QueryRow("SELECT count(*) FROM stacks").Scan(&stacks); err != nil {
			return err
		}
		if stacks > 0 {
			return fmt.Errorf("its key %s is missing: put that back, or remove the database and let snapshots fill a new one", path)
		}
		key = make([]byte, 32)
		rand.Read(key)
		err = durable.WriteFile(path, key)
	}
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.seal, err = cipher.NewGCMWithRandomNonce(block)
	return err
}

func seal[T any](s *Store, value T) ([]byte, error) {
	plain, err := json.Marshal(value)
	return s.seal.Seal(nil, nil, plain, nil), err
}

func unseal[T any](s *Store, sealed []byte, into *T) error {
	plain, err := s.seal.Open(nil, nil, sealed, nil)
	if err != nil {
		return fmt.Errorf("driftless.key does not fit the database: %w", err)
	}
	return json.Unmarshal(plain, into)
}
