package state

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errShape = errors.New("unexpected JSON")

// lenient accepts the JSON that the engines do.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// stream walks the outer layers of a JSON document without holding them. It is not built on
// encoding/json, which takes several times as long, and every plan reads a state twice.
type stream struct{ *jsontext.Decoder }

func newStream(r io.Reader) stream {
	// PowerShell saves the output of `state pull` as UTF-16.
	return stream{jsontext.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), lenient())}
}

// object calls field with each key, which must consume its value.
func (s stream) object(field func(key string) error) error {
	return s.between('{', '}', func() error {
		key, err := s.ReadToken()
		if err != nil {
			return err
		}
		return field(key.String())
	})
}

// array calls element, which must consume one, for as long as there are any. Null is an empty array.
func (s stream) array(element func() error) error {
	if s.PeekKind() == 'n' {
		return s.SkipValue()
	}
	return s.between('[', ']', element)
}

func (s stream) between(opening, closing jsontext.Kind, part func() error) error {
	token, err := s.ReadToken()
	if err == nil && token.Kind() != opening {
		err = errShape
	}
	for err == nil && s.PeekKind() != closing {
		err = part()
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	return err
}

// copyValue copies the next value a token at a time, so that a large one is never held whole.
func (s stream) copyValue(to *jsontext.Encoder) error {
	for depth := s.StackDepth(); ; {
		token, err := s.ReadToken()
		if err == nil {
			err = to.WriteToken(token)
		}
		if err != nil || s.StackDepth() == depth {
			return err
		}
	}
}

// end fails if anything follows the document.
func (s stream) end() error {
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.Join(errShape, err)
	}
	return nil
}

// explain rewords the decoder's errors, which quote the state.
func (s stream) explain(err error) error {
	_, malformed := errors.AsType[*jsontext.SyntacticError](err)
	_, mistyped := errors.AsType[*json.SemanticError](err)
	switch shapeless := errors.Is(err, errShape); {
	case !shapeless && errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the state is damaged: it is cut short")
	case shapeless, malformed, mistyped:
		return fmt.Errorf("the state is damaged, or is not a state file: unexpected content after byte %d", s.InputOffset())
	}
	return err
}
