package backups

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"driftless/internal/stack"
)

// A snapshot is a gzipped tar file with these two members, in this order.
const (
	headerMember = "snapshot.json"
	stateMember  = "terraform.tfstate"

	formatVersion = 1
	maxHeader     = 64 << 20
)

var errNewerFormat = errors.New("it was written by a newer driftless; upgrade to read it")

type header struct {
	Format int `json:"format"`
	stack.Snapshot
}

// writeArchive fails unless state yields the bytes that snap describes.
func writeArchive(w io.Writer, snap stack.Snapshot, state io.Reader) error {
	description, err := json.MarshalIndent(header{Format: formatVersion, Snapshot: snap}, "", "  ")
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: snap.Time})
	}
	if err := begin(headerMember, int64(len(description))); err != nil {
		return err
	}
	if _, err := archive.Write(description); err != nil {
		return err
	}
	if err := begin(stateMember, snap.Size); err != nil {
		return err
	}
	sum, _, err := checksum(archive, io.LimitReader(state, snap.Size))
	if err != nil {
		return err
	}
	if sum != snap.Checksum {
		return errors.New("the state changed while it was being read; try again")
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// readArchive returns the archive's description. Unless state is nil, it copies the state there and
// verifies the whole archive: what state received counts only if there is no error.
func readArchive(r io.Reader, e entry, state io.Writer) (stack.Snapshot, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return stack.Snapshot{}, err
	}
	archive := tar.NewReader(zipped)
	snap, err := readHeader(archive, e)
	if err != nil || state == nil {
		return snap, err
	}
	if err := nextMember(archive, stateMember); err != nil {
		return snap, err
	}
	sum, _, err := checksum(state, archive)
	if err != nil {
		return snap, err
	}
	if sum != snap.Checksum {
		return snap, errors.New("the state does not match its checksum")
	}
	// Only at their ends do gzip and age vouch for the rest, the description included.
	_, err = io.Copy(io.Discard, zipped)
	return snap, err
}

func readHeader(archive *tar.Reader, e entry) (stack.Snapshot, error) {
	if err := nextMember(archive, headerMember); err != nil {
		return stack.Snapshot{}, err
	}
	var h header
	err := json.NewDecoder(io.LimitReader(archive, maxHeader)).Decode(&h)
	switch {
	case h.Format > formatVersion:
		return stack.Snapshot{}, errNewerFormat
	case err != nil:
		return stack.Snapshot{}, err
	case h.Format != formatVersion || h.ID != e.id || entryOf(h.Snapshot).as(e.stack, false).key != e.as(e.stack, false).key:
		return stack.Snapshot{}, errors.New("its description does not match its name")
	}
	h.Stack = e.stack // A stack that has moved took the file along as it was.
	return h.Snapshot, nil
}

func nextMember(archive *tar.Reader, name string) error {
	member, err := archive.Next()
	if errors.Is(err, io.EOF) || err == nil && member.Name != name {
		return fmt.Errorf("it holds no %s", name)
	}
	return err
}

// checksum copies r to w, and returns the SHA-256 and the size of what it copied.
func checksum(w io.Writer, r io.Reader) (string, int64, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), r)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}
