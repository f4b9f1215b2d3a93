package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrEncrypted is the refusal to look inside OpenTofu's envelope.
var ErrEncrypted = errors.New("the state is encrypted by OpenTofu; `tofu state pull` prints it in plain")

// Restamp writes the state in the file from under another lineage and serial, as plain UTF-8. It
// writes nothing if the file is missing, empty, damaged or encrypted.
func Restamp(from string, to io.Writer, lineage string, serial uint64) error {
	sum, err := ReadFile(from)
	switch {
	case err != nil:
		return err
	case !sum.Exists():
		return fmt.Errorf("%s: the file is missing or holds no state", from)
	case sum.Encrypted:
		return fmt.Errorf("%s: %w", from, ErrEncrypted)
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	stamp := []jsontext.Token{jsontext.String("serial"), jsontext.Uint(serial), jsontext.String("lineage"), jsontext.String(lineage)}
	if err := rewrite(file, to, stamp, "serial", "lineage"); err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return nil
}

// Fingerprint is equal for two copies of one state, which their bytes need not be: each `state pull`
// shuffles check_results and stamps its own version, and a backend may lay the JSON out otherwise.
func Fingerprint(r io.Reader) (string, error) {
	hash := sha256.New()
	err := rewrite(r, hash, nil, "check_results", "terraform_version")
	return hex.EncodeToString(hash.Sum(nil)), err
}

// rewrite copies a state without white space, putting the given keys and values first and dropping others.
func rewrite(r io.Reader, to io.Writer, first []jsontext.Token, drop ...string) error {
	in, out := newStream(r), jsontext.NewEncoder(to, lenient(), jsontext.PreserveRawStrings(true))
	for _, token := range append([]jsontext.Token{jsontext.BeginObject}, first...) {
		if err := out.WriteToken(token); err != nil {
			return err
		}
	}
	err := in.object(func(key string) error {
		if slices.Contains(drop, key) {
			return in.SkipValue()
		}
		if err := out.WriteToken(jsontext.String(key)); err != nil {
			return err
		}
		return in.copyValue(out)
	})
	if err != nil {
		return in.explain(err)
	}
	return out.WriteToken(jsontext.EndObject)
}
