package backups

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"filippo.io/age"

	"driftless/internal/durable"
)

// sealingKeyFile holds the store's own age key, which lets it read sealed snapshots without the identity.
const sealingKeyFile = "sealing.key"

var errNoIdentity = errors.New("it is encrypted; set identity in the backups block to read it")

// sealingKey reads the store's own key. If there is none, it makes one or returns nil.
func (s *Store) sealingKey(create bool) (*age.X25519Identity, error) {
	s.keyMu.Lock()
	defer s.keyMu.Unlock()
	path := filepath.Join(s.dir, sealingKeyFile)
	text, err := os.ReadFile(path)
	switch {
	case err == nil:
		keys, _ := age.ParseIdentities(keyFile(string(text))) // Its error would quote the key.
		for _, key := range keys {
			if own, ok := key.(*age.X25519Identity); ok {
				return own, nil
			}
		}
		return nil, fmt.Errorf("%s is damaged; put it back from a copy, or delete it to have a new key made", path)
	case !errors.Is(err, os.ErrNotExist):
		return nil, err
	case !create:
		return nil, nil
	}
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return key, durable.WriteFile(path, []byte(key.String()+"\n"))
}

// unlabelled hides that a recipient is post-quantum, or age would refuse the sealing key beside it.
// Nothing is lost by that: the file never leaves the folder that holds the sealing key.
type unlabelled struct{ age.Recipient }

// sealingRecipients are those of a sealed snapshot's local copy.
func (s *Store) sealingRecipients() ([]age.Recipient, error) {
	key, err := s.sealingKey(true)
	if err != nil {
		return nil, err
	}
	all := []age.Recipient{key.Recipient()}
	for _, recipient := range s.settings.Load().recipients {
		all = append(all, unlabelled{recipient})
	}
	return all, nil
}

// encrypting makes fill write through age, unless there are no recipients.
func encrypting(recipients []age.Recipient, fill func(io.Writer) error) func(io.Writer) error {
	if len(recipients) == 0 {
		return fill
	}
	return func(w io.Writer) error {
		encrypted, err := age.Encrypt(w, recipients...)
		if err != nil {
			return err
		}
		if err := fill(encrypted); err != nil {
			return err
		}
		return encrypted.Close()
	}
}

// decrypt opens an encrypted copy with the identity or, for a local one, with the sealing key.
func (s *Store) decrypt(p *place, r io.Reader) (io.Reader, error) {
	var identities []age.Identity
	var keyErr error
	if p == s.local {
		var key *age.X25519Identity
		if key, keyErr = s.sealingKey(false); key != nil {
			identities = append(identities, key)
		}
	}
	identities = append(identities, s.settings.Load().identities...)
	if len(identities) == 0 {
		return nil, errors.Join(keyErr, errNoIdentity)
	}
	plain, err := age.Decrypt(r, identities...)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, errors.New("the key is wrong, or the file's header is damaged; set identity to the key of a recipient that it was encrypted to")
	}
	return plain, err
}
