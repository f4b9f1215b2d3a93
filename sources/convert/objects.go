package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"driftless/internal/hclfile"
)

const maxSize = 32 << 20

// Object is a Kubernetes object.
type Object struct {
	// place is its file, and its number there.
	place                        string
	group, kind, namespace, name string
	data                         json.RawMessage
}

func (o Object) String() string { return o.kind + " " + path.Join(o.namespace, o.name) }

// Read reads YAML or JSON as kubectl does: one object, several documents, or a List.
func Read(name string, r io.Reader) ([]Object, error) {
	content, err := hclfile.ReadUpTo(r, maxSize)
	if err != nil {
		return nil, err
	}
	if len(content) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it", name, maxSize>>20)
	}
	var objects []Object
	documents := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(hclfile.CleanLines(content)), 4096)
	for number := 1; ; number++ {
		var document json.RawMessage
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		place := fmt.Sprintf("%s, document %d", name, number)
		var data []byte
		if err == nil {
			data, err = json.Marshal(document) // It is compact, and null for an empty document.
		}
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), "error converting YAML to JSON: ")
			return nil, fmt.Errorf("%s: %s", place, quoted.ReplaceAllString(cause, "${1}..."))
		}
		if objects, err = appendObject(objects, place, data); err != nil {
			return nil, err
		}
	}
}

// quoted finds where the YAML parser quotes the text, which may be a secret.
var quoted = regexp.MustCompile("`[^`]*`|'[^']{2,}'|map\\[.*|\\[\\]interface.*|(separator: ).*")

func appendObject(objects []Object, place string, data json.RawMessage) ([]Object, error) {
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Name, Namespace string }
		Items            []json.RawMessage
	}
	err := json.Unmarshal(data, &head)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Kubernetes object", place)
	}
	for i, item := range head.Items {
		if objects, err = appendObject(objects, fmt.Sprintf("%s, item %d", place, i+1), item); err != nil {
			return nil, err
		}
	}
	group, _, _ := strings.Cut(head.APIVersion, "/")
	return append(objects, Object{place, group, head.Kind, head.Metadata.Namespace, head.Metadata.Name, data}), nil
}
