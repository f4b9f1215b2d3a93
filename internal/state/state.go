// Package state reads the engines' state files, one resource instance at a time, so that a large
// state is never held whole.
package state

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"driftless/internal/stack"
)

// Summary is what a state holds, less its resources' attributes.
type Summary struct {
	stack.State
	// Addresses are the managed resource instances, sorted, and Tainted those among them that are tainted.
	Addresses []stack.Address
	Tainted   []stack.Address
	Outputs   stack.Values
	// Encrypted marks OpenTofu's envelope, of which only the lineage and serial are known.
	Encrypted bool
}

// Read summarises a state. No bytes, or a state with neither lineage nor resources, give the zero
// Summary. A state that is damaged or of an unknown version is an error, which quotes none of it.
func Read(r io.Reader) (Summary, error) {
	doc, err := scan(r, nil)
	if err != nil || doc.Lineage == "" {
		return Summary{}, err
	}
	return doc.summary(), nil
}

func (doc document) summary() Summary {
	sum := Summary{State: stack.State{Lineage: doc.Lineage, Serial: doc.Serial}, Outputs: doc.Outputs, Encrypted: doc.encrypted()}
	for _, obj := range doc.objects {
		if !obj.managed {
			continue
		}
		sum.Addresses = append(sum.Addresses, obj.address)
		if obj.tainted() && obj.Deposed == "" {
			sum.Tainted = append(sum.Tainted, obj.address)
		}
	}
	slices.Sort(sum.Tainted)
	slices.Sort(sum.Addresses)
	sum.Addresses = slices.Compact(sum.Addresses) // A deposed object shares its successor's address.
	sum.Resources = len(sum.Addresses)
	return sum
}

// ReadFile summarises the state in a file. A missing file is the zero Summary.
func ReadFile(path string) (Summary, error) { return fromFile(path, Read) }

// Damaged reports whether a file can be opened, and holds something that is no state.
func Damaged(path string) bool {
	_, err := ReadFile(path)
	_, unread := errors.AsType[*os.PathError](err)
	return err != nil && !unread
}

func fromFile[T any](path string, read func(io.Reader) (T, error)) (T, error) {
	var none T
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return none, nil
	} else if err != nil {
		return none, err
	}
	defer file.Close()
	result, err := read(file)
	if err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}
