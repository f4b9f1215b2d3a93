package accelerator

import (
	"bytes"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of GetProviderSchema.Response, the same in protocols 5 and 6.
const (
	resourcesField    protowire.Number = 2
	dataSourcesField  protowire.Number = 3
	diagnosticsField  protowire.Number = 4
	capabilitiesField protowire.Number = 6
	ephemeralsField   protowire.Number = 8
	listsField        protowire.Number = 9
	actionsField      protowire.Number = 11
)

// Field numbers of other messages.
const (
	identitiesField          protowire.Number = 1 // GetResourceIdentitySchemas.Response
	identityDiagnosticsField protowire.Number = 2 // GetResourceIdentitySchemas.Response
	schemaOptionalField      protowire.Number = 2 // ServerCapabilities
	keyField                 protowire.Number = 1 // Any map's entry
)

// schemas are a provider's answers to the two schema calls, as they were on the wire.
type schemas struct {
	protocol    protocol
	provider    []byte
	identity    []byte
	hasIdentity bool // An older provider does not know that call.
}

// optional reports whether a process works without having been asked for its schema.
func (s schemas) optional() bool {
	capabilities, _ := find(s.provider, capabilitiesField)
	flag, _ := find(capabilities, schemaOptionalField)
	value, _ := protowire.ConsumeVarint(flag)
	return value != 0
}

// cacheable leaves out answers with diagnostics, and providers that must be asked anyway: they may
// build their schema from anything.
func (s schemas) cacheable() bool {
	_, warns := find(s.provider, diagnosticsField)
	_, identityWarns := find(s.identity, identityDiagnosticsField)
	return s.optional() && !warns && !identityWarns
}

// prune drops the types that are not in use, and keeps all else, fields unknown today included.
func (s schemas) prune(types typeSet) (pruned schemas, err error) {
	pruned = s
	pruned.provider, err = keepTypes(s.provider, types, resourcesField, dataSourcesField, ephemeralsField, listsField, actionsField)
	if err == nil {
		pruned.identity, err = keepTypes(s.identity, types, identitiesField)
	}
	return pruned, err
}

func keepTypes(message []byte, types typeSet, maps ...protowire.Number) ([]byte, error) {
	all, err := split(message)
	var kept []byte
	for _, field := range all {
		if slices.Contains(maps, field.number) {
			if name, _ := find(field.value, keyField); !types[string(name)] {
				continue
			}
		}
		kept = append(kept, field.whole...)
	}
	return kept, err
}

// canonical sorts a message's fields. A provider writes its maps in a new order each time, and the
// cache keeps equal answers once.
func canonical(message []byte) ([]byte, error) {
	all, err := split(message)
	slices.SortFunc(all, func(a, b field) int { return bytes.Compare(a.whole, b.whole) })
	sorted := make([]byte, 0, len(message))
	for _, field := range all {
		sorted = append(sorted, field.whole...)
	}
	return sorted, err
}

// field is one field of a protobuf message.
type field struct {
	number protowire.Number
	whole  []byte
	value  []byte // Without the tag, and without the length if it has one.
}

func split(message []byte) ([]field, error) {
	var all []field
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, fmt.Errorf("read the schema: %w", protowire.ParseError(size))
		}
		_, _, tag := protowire.ConsumeTag(message)
		value := message[tag:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		all = append(all, field{number, message[:size], value})
		message = message[size:]
	}
	return all, nil
}

// find returns the value of a message's field. A message that cannot be read has none.
func find(message []byte, number protowire.Number) ([]byte, bool) {
	all, _ := split(message)
	for _, field := range all {
		if field.number == number {
			return field.value, true
		}
	}
	return nil, false
}
