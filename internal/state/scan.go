package state

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/stack"
)

// formatVersion is the state format of every engine since Terraform 0.12.
const formatVersion = 4

// document is a state without its attributes.
type document struct {
	Version           int
	Lineage           string
	Serial            uint64
	Outputs           stack.Values
	EncryptionVersion string
	// objects has every instance, in the file's order.
	objects []object
}

func (d document) encrypted() bool { return d.EncryptionVersion != "" }

// object is one instance of a resource or a data source, current or deposed.
type object struct {
	IndexKey jsontext.Value `json:"index_key"`
	Status   string         `json:"status"`
	Deposed  string         `json:"deposed"`

	address      stack.Address
	resourceType string
	managed      bool
}

func (o object) tainted() bool { return o.Status == "tainted" }

// scan reads a whole state. If visit is set, it is given the place in objects of each
// instance, and lent its JSON.
func scan(r io.Reader, visit func(i int, instance jsontext.Value) error) (document, error) {
	s := scanner{stream: newStream(r), visit: visit}
	err := s.object(s.topField)
	if errors.Is(err, io.EOF) && s.InputOffset() == 0 {
		return document{}, nil
	}
	if err == nil {
		err = s.end()
	}
	if s.doc.Version != 0 && s.doc.Version != formatVersion {
		return document{}, fmt.Errorf("the state has format version %d, and only %d can be read; `terraform state pull` converts an older one", s.doc.Version, formatVersion)
	}
	if err != nil {
		return document{}, s.explain(err)
	}
	return s.doc, s.doc.check()
}

var errNoLineage = errors.New("the state is damaged: it has content but no lineage")

func (d document) check() error {
	switch {
	case d.Version == 0 && !d.encrypted():
		return errors.New("this is not a state file, for it has no version; `state pull` prints one")
	case d.Lineage == "" && (len(d.objects) > 0 || d.encrypted()):
		return errNoLineage
	}
	return nil
}

type scanner struct {
	stream
	visit func(int, jsontext.Value) error
	doc   document
}

func (s *scanner) topField(key string) error {
	switch key {
	case "version":
		return json.UnmarshalDecode(s.Decoder, &s.doc.Version)
	case "lineage":
		return json.UnmarshalDecode(s.Decoder, &s.doc.Lineage)
	case "serial":
		return json.UnmarshalDecode(s.Decoder, &s.doc.Serial)
	case "outputs":
		return json.UnmarshalDecode(s.Decoder, &s.doc.Outputs)
	case "encryption_version":
		return json.UnmarshalDecode(s.Decoder, &s.doc.EncryptionVersion)
	case "resources":
		return s.array(s.resource)
	}
	return s.SkipValue()
}

func (s *scanner) resource() error {
	var module, mode, kind, name string
	names := map[string]*string{"module": &module, "mode": &mode, "type": &kind, "name": &name}
	first := len(s.doc.objects)
	err := s.object(func(key string) error {
		if target, ok := names[key]; ok {
			return json.UnmarshalDecode(s.Decoder, target)
		}
		if key == "instances" {
			return s.array(s.instance)
		}
		return s.SkipValue()
	})
	if err != nil {
		return err
	}
	if mode == "" || kind == "" || name == "" {
		return errShape
	}
	block := kind + "." + name
	if module != "" {
		block = module + "." + block
	}
	// The instances may come before the names, so their addresses are filled in last.
	for i := first; i < len(s.doc.objects); i++ {
		obj := &s.doc.objects[i]
		obj.address, obj.resourceType, obj.managed = stack.Address(block+instanceKey(obj.IndexKey)), kind, mode == "managed"
	}
	return nil
}

func (s *scanner) instance() error {
	i := len(s.doc.objects)
	s.doc.objects = append(s.doc.objects, object{})
	if s.visit == nil {
		return json.UnmarshalDecode(s.Decoder, &s.doc.objects[i])
	}
	raw, err := s.ReadValue()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(raw, &s.doc.objects[i], lenient()); err != nil {
		return err
	}
	return s.visit(i, raw)
}

// instanceKey writes an index as the engines do in an address, where a string is quoted as HCL.
func instanceKey(raw jsontext.Value) string {
	if len(raw) == 0 || string(raw) == "null" {
		return ""
	}
	var key string
	if json.Unmarshal(raw, &key, lenient()) == nil {
		raw = hclwrite.TokensForValue(cty.StringVal(key)).Bytes()
	}
	return "[" + string(raw) + "]"
}
