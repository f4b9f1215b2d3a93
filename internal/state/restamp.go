package state

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// ErrEncrypted is the refusal to look inside OpenTofu's envelope.
var ErrEncrypted = errors.New("the state is encrypted by OpenTofu; `tofu state pull` prints it in plain")

// instanceDepth is how many layers lie above an instance: the state, its resources, one of them, its instances.
const instanceDepth = 4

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
	quoted, _ := json.Marshal(lineage) // A string always marshals.
	if err := rewrite(file, to, fmt.Sprintf(`"serial":%d,"lineage":%s`, serial, quoted), "serial", "lineage"); err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return nil
}

// Fingerprint is equal for two copies of one state, which their bytes need not be: each `state pull`
// shuffles check_results and stamps its own version, and a backend may lay the JSON out otherwise.
func Fingerprint(r io.Reader) (string, error) {
	hash := sha256.New()
	err := rewrite(r, hash, `"check_results":null`, "check_results", "terraform_version")
	return hex.EncodeToString(hash.Sum(nil)), err
}

// rewrite copies a state without white space, putting the given fields first and dropping others.
func rewrite(r io.Reader, to io.Writer, fields string, drop ...string) error {
	c := copier{stream: newStream(r), out: bufio.NewWriter(to)}
	c.write("{" + fields)
	err := c.object(func(key string) error {
		if slices.Contains(drop, key) {
			return c.skip()
		}
		c.write(",")
		return c.field(key, instanceDepth-1)
	})
	if err != nil {
		return c.explain(err)
	}
	c.write("}\n")
	return c.out.Flush()
}

// copier copies JSON from a stream. Its writer keeps the first error for Flush.
type copier struct {
	stream
	out *bufio.Writer
}

func (c copier) write(text string) { _, _ = c.out.WriteString(text) }

func (c copier) scalar(token json.Token) {
	text, _ := json.Marshal(token) // Strings, numbers, booleans and null always marshal.
	c.write(string(text))
}

func (c copier) field(key string, depth int) error {
	c.scalar(key)
	c.write(":")
	return c.value(depth)
}

// value copies the next value, streaming its outer depth layers.
func (c copier) value(depth int) error {
	if depth == 0 {
		return c.borrow(func(raw json.RawMessage) error {
			return writeCompact(c.out, raw)
		})
	}
	token, err := c.Token()
	if err != nil {
		return err
	}
	separator := ""
	separate := func() {
		c.write(separator)
		separator = ","
	}
	switch token {
	case json.Delim('{'):
		c.write("{")
		err = c.fields(func(key string) error { separate(); return c.field(key, depth-1) })
		c.write("}")
	case json.Delim('['):
		c.write("[")
		err = c.elements(func() error { separate(); return c.value(depth - 1) })
		c.write("]")
	default:
		c.scalar(token)
	}
	return err
}
