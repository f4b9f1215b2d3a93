package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Signers are the keys whose commits are accepted. Nil accepts every commit.
type Signers struct {
	gpg openpgp.EntityList
	ssh []ssh.PublicKey
}

var armoredKey = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----`)

// ParseSigners reads texts that hold armored GPG keys and authorized_keys lines. Without texts it
// returns nil.
func ParseSigners(texts []string) (*Signers, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	signers := &Signers{}
	for i, text := range texts {
		before := len(signers.gpg) + len(signers.ssh)
		err := signers.add(text)
		if err == nil && len(signers.gpg)+len(signers.ssh) == before {
			err = errors.New("it is empty")
		}
		if err != nil {
			return nil, fmt.Errorf("signing_keys: item %d must hold armored GPG public keys or SSH public keys: %w", i+1, err)
		}
	}
	return signers, nil
}

func (s *Signers) add(text string) error {
	for _, block := range armoredKey.FindAllString(text, -1) {
		ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(block))
		if err != nil {
			return err
		}
		s.gpg = append(s.gpg, ring...)
	}
	for line := range strings.Lines(armoredKey.ReplaceAllString(text, "")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			return err
		}
		s.ssh = append(s.ssh, key)
	}
	return nil
}

func (s *Signers) verify(commit *object.Commit) error {
	if s == nil {
		return nil
	}
	if err := s.check(commit); err != nil {
		return fmt.Errorf("commit %.12s is refused: %w; push one that is signed by a key in signing_keys", commit.Hash, err)
	}
	return nil
}

func (s *Signers) check(commit *object.Commit) error {
	if commit.PGPSignature == "" {
		return errors.New("it is not signed")
	}
	var unsigned plumbing.MemoryObject
	if err := commit.EncodeWithoutSignature(&unsigned); err != nil {
		return err
	}
	payload, err := unsigned.Reader()
	if err != nil {
		return err
	}
	if strings.HasPrefix(commit.PGPSignature, "-----BEGIN SSH SIGNATURE-----") {
		return s.checkSSH(payload, commit.PGPSignature)
	}
	_, err = openpgp.CheckArmoredDetachedSignature(s.gpg, payload, strings.NewReader(commit.PGPSignature), nil)
	return err
}

func (s *Signers) checkSSH(payload io.Reader, armored string) error {
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return err
	}
	key := signature.PublicKey
	if !slices.ContainsFunc(s.ssh, func(listed ssh.PublicKey) bool { return bytes.Equal(listed.Marshal(), key.Marshal()) }) {
		return fmt.Errorf("it is signed by the unlisted key %s", ssh.FingerprintSHA256(key))
	}
	return sshsig.Verify(payload, signature, key, signature.HashAlgorithm, "git")
}
