package kube

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"filippo.io/age"

	"driftless/internal/durable"
	"driftless/planner/runner"
)

// The most that a pod can make the daemon hold in memory, and in one file.
const (
	maxMessage = 64 << 20
	maxFile    = 1 << 30
)

// runKey is the secret that the daemon shares with one Job. All that they exchange is encrypted
// with it, for credentials and state cross a pod network that is seldom encrypted. Its public half
// is never shown either, so a parcel that opens was made by one of the two.
type runKey struct{ identity *age.X25519Identity }

func newRunKey() (runKey, error) {
	identity, err := age.GenerateX25519Identity()
	return runKey{identity}, err
}

// MarshalText implements encoding.TextMarshaler.
func (k runKey) MarshalText() ([]byte, error) { return []byte(k.identity.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *runKey) UnmarshalText(text []byte) (err error) {
	k.identity, err = age.ParseX25519Identity(string(text))
	return err
}

// authorization is the header that lets a call be heard. It does not reveal the key.
func (k runKey) authorization() string {
	sum := sha256.Sum256([]byte(k.identity.String()))
	return "Bearer " + hex.EncodeToString(sum[:])
}

// writeParcel encrypts a tar of the message, as JSON, and of those of the files that exist.
func writeParcel[T any](w io.Writer, key runKey, message T, attached files) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	sealed, err := age.Encrypt(w, key.identity.Recipient())
	if err != nil {
		return err
	}
	parcel := tar.NewWriter(sealed)
	if err := parcel.WriteHeader(&tar.Header{Name: "message", Size: int64(len(text))}); err != nil {
		return err
	}
	if _, err := parcel.Write(text); err != nil {
		return err
	}
	for name, path := range attached {
		if err := attach(parcel, string(name), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(parcel.Close(), sealed.Close())
}

func attach(archive *tar.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm())}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// errTooLarge is a refusal that no retry can mend.
var errTooLarge = errors.New("too large")

// parcel is an open parcel, whose files are still to be read.
type parcel[T any] struct {
	message T
	entries *tar.Reader
}

func openParcel[T any](r io.Reader, key runKey) (p parcel[T], err error) {
	opened, err := age.Decrypt(r, key.identity)
	if err != nil {
		return p, err
	}
	p.entries = tar.NewReader(opened)
	if _, err := p.next(maxMessage); err != nil {
		return p, err
	}
	return p, json.NewDecoder(p.entries).Decode(&p.message)
}

// save stores the parcel's files durably, and refuses any that has no place.
func (p parcel[T]) save(places files) error {
	for {
		name, err := p.next(maxFile)
		if err == io.EOF { //nolint:errorlint // Only tar's own end will do: a parcel that is cut short wraps an EOF too.
			return nil
		}
		if err != nil {
			return err
		}
		path, expected := places[name]
		if !expected {
			return fmt.Errorf("unexpected file %q", name)
		}
		if err := durable.Write(path, func(w io.Writer) error {
			_, err := io.Copy(w, p.entries)
			return err
		}); err != nil {
			return err
		}
	}
}

func (p parcel[T]) next(limit int64) (runner.File, error) {
	header, err := p.entries.Next()
	if err != nil {
		return "", err
	}
	if header.Size > limit {
		return "", fmt.Errorf("%q is %w: the limit is %d MiB", header.Name, errTooLarge, limit>>20)
	}
	return runner.File(header.Name), nil
}
