package state

import (
	"bytes"
	"crypto/sha256"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// instance is the part of an object's JSON that a diff shows.
type instance struct {
	Attributes jsontext.Value `json:"attributes"`
	Flat       jsontext.Value `json:"attributes_flat"`
	Sensitive  [][]step       `json:"sensitive_attributes"`
}

func readInstance(raw jsontext.Value) (inst instance, err error) {
	err = json.Unmarshal(raw, &inst, lenient())
	return inst, err
}

func (inst instance) attributes() jsontext.Value {
	if inst.Attributes == nil {
		return inst.Flat
	}
	return inst.Attributes
}

type digest [sha256.Size]byte

// digest is equal for attributes that differ only in white space, escapes and the order of keys.
func (inst instance) digest() digest {
	hash := sha256.New()
	// The JSON has been read once already, and a hash takes any write. No attributes write nothing.
	_ = jsontext.NewEncoder(hash, lenient(), jsontext.ReorderRawObjects(true)).WriteValue(inst.attributes())
	return digest(hash.Sum(nil))
}

// streamedDigest is equal for values that differ only in white space and escapes. It copies none whole.
func streamedDigest(raw []byte) digest {
	hash := sha256.New()
	_ = stream{jsontext.NewDecoder(bytes.NewBuffer(raw), lenient())}.copyValue(jsontext.NewEncoder(hash, lenient())) // As above.
	return digest(hash.Sum(nil))
}
