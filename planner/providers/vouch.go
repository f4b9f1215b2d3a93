package providers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"driftless/internal/digest"
	"driftless/internal/durable"
)

// A lock file written on another platform has no "h1:" hash for this one, only the "zh:" hashes of
// every platform's archive. The engine can check those only on a download, so each stack with such a
// file would fetch the provider again. The store remembers what the first one unpacked.

// vouch records that the engine, holding this lock entry, accepted an archive with this content.
func (s *Store) vouch(lock Locked, content Hash) {
	if path, ok := s.voucher(lock); ok && !slices.Contains(lock.Hashes, content) {
		_ = durable.WriteFile(path, []byte(content)) // Without it, the next stack only downloads again.
	}
}

// accepted picks the content that the lock entry names, or that one of its archives is known to hold.
func (s *Store) accepted(lock Locked, contents []stored) (stored, bool) {
	var vouched []byte
	if path, ok := s.voucher(lock); ok {
		vouched, _ = os.ReadFile(path) // None yet.
	}
	for _, content := range contents {
		if slices.Contains(lock.Hashes, content.hash) || content.hash == Hash(vouched) {
			return content, true
		}
	}
	return stored{}, false
}

// voucher names the file for this release and set of archives, if the entry lists any.
func (s *Store) voucher(lock Locked) (string, bool) {
	archives := slices.DeleteFunc(slices.Clone(lock.Hashes), func(hash Hash) bool { return !strings.HasPrefix(string(hash), "zh:") })
	slices.Sort(archives)
	name := digest.Of(Locked{lock.Release, archives})
	return filepath.Join(s.dir, "vouchers", name), len(archives) > 0
}
