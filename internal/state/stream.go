package state

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errShape = errors.New("unexpected JSON")

// stream walks the outer layers of a JSON document without holding them.
type stream struct{ *json.Decoder }

func newStream(r io.Reader) stream {
	// PowerShell saves the output of `state pull` as UTF-16.
	decoder := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	decoder.UseNumber()
	return stream{decoder}
}

// object calls field with each key, which must consume its value.
func (s stream) object(field func(key string) error) error {
	token, err := s.Token()
	if err != nil {
		return err
	}
	if token != json.Delim('{') {
		return errShape
	}
	return s.fields(field)
}

// fields is object, once the opening brace has been read.
func (s stream) fields(field func(key string) error) error {
	return s.elements(func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // The decoder allows no other token here.
		return field(key)
	})
}

// array calls element, which must consume one, for as long as there are any. Null is an empty array.
func (s stream) array(element func() error) error {
	token, err := s.Token()
	if err != nil || token == nil {
		return err
	}
	if token != json.Delim('[') {
		return errShape
	}
	return s.elements(element)
}

// elements is array, once the opening bracket has been read.
func (s stream) elements(element func() error) error {
	for s.More() {
		if err := element(); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

type borrower func(json.RawMessage) error

func (b borrower) UnmarshalJSON(raw []byte) error { return b(raw) }

// borrow lends the next value's JSON to use, without copying it.
func (s stream) borrow(use borrower) error { return s.Decode(&use) }

func (s stream) skip() error { return s.borrow(func(json.RawMessage) error { return nil }) }

// end fails if anything follows the document.
func (s stream) end() error {
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return errors.Join(errShape, err)
	}
	return nil
}

// explain rewords the decoder's errors, which quote the state.
func (s stream) explain(err error) error {
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.Is(err, errShape), errors.As(err, &syntax), errors.As(err, &mistyped):
		return fmt.Errorf("the state is damaged, or is not a state file: unexpected content after byte %d", s.InputOffset())
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the state is damaged: it is cut short")
	}
	return err
}

// writeCompact writes valid JSON without its white space. json.Compact would need a copy of it.
func writeCompact(w io.Writer, raw json.RawMessage) error {
	start, quoted := 0, false
	for i := 0; i < len(raw); i++ {
		switch b := raw[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case b <= ' ' && !quoted:
			if start < i {
				if _, err := w.Write(raw[start:i]); err != nil {
					return err
				}
			}
			start = i + 1
		}
	}
	_, err := w.Write(raw[start:])
	return err
}

// digest is equal for two values that differ only in white space.
func digest(raw json.RawMessage) [sha256.Size]byte {
	hash := sha256.New()
	_ = writeCompact(hash, raw) // A hash never fails.
	return [sha256.Size]byte(hash.Sum(nil))
}
