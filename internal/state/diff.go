package state

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"driftless/internal/diff"
	"driftless/internal/redact"
	"driftless/internal/stack"
)

const (
	// maxSharedSecret is the longest secret that is looked for in other resources than its own.
	maxSharedSecret = 8 << 10
	// maxCompared is the largest object or output whose attributes are compared, which takes many
	// times its size in memory.
	maxCompared = 4 << 20
	// maxShown bounds the text of all the resources' attributes in one diff, of which the answer
	// to a client makes several copies.
	maxShown = 1 << 20
)

func tooLarge() []stack.AttributeDiff {
	return []stack.AttributeDiff{{Path: "(too large to compare)"}}
}

// Diff lists what leads from the state in one file to that in another: managed resources by
// address, then outputs as "output.NAME". An update of up to 4 MB lists its attributes, with
// sensitive values hidden, until there is more than a person would read. A missing file is an empty state.
func Diff(from, to string) ([]stack.Change, error) {
	var secrets redact.Redactor
	before, err := survey(from, &secrets)
	if err != nil {
		return nil, err
	}
	after, err := survey(to, &secrets)
	if err != nil {
		return nil, err
	}
	changes, err := updates(before, after, secrets.Text)
	if err != nil {
		return nil, err
	}
	changes = slices.Concat(changes, before.without(after, stack.Delete), after.without(before, stack.Create))
	slices.SortStableFunc(changes, func(a, b stack.Change) int { return cmp.Compare(a.Address, b.Address) })
	return append(changes, outputChanges(before.Outputs, after.Outputs, secrets.Text)...), nil
}

// objectKey tells apart the objects of one state.
type objectKey struct {
	address stack.Address
	deposed string
}

func (o object) key() objectKey { return objectKey{o.address, o.Deposed} }

func (o object) change(action stack.Action) stack.Change {
	return stack.Change{Address: o.address, Type: o.resourceType, Action: action, Deposed: o.Deposed != ""}
}

// surveyed is a state with a digest in place of each object's JSON.
type surveyed struct {
	document
	path    string
	digests [][sha256.Size]byte
	large   []bool
	// managed gives each managed object's place in objects, digests and large.
	managed map[objectKey]int
}

// survey reads a state, and teaches secrets what it marks as sensitive.
func survey(path string, secrets *redact.Redactor) (*surveyed, error) {
	s := &surveyed{path: path, managed: map[objectKey]int{}}
	learn := func(side diff.Side) {
		secrets.Add(slices.DeleteFunc(side.Secrets(), func(secret string) bool { return len(secret) > maxSharedSecret })...)
	}
	var err error
	s.document, err = s.read(func(_ int, raw json.RawMessage) error {
		s.digests, s.large = append(s.digests, digest(raw)), append(s.large, len(raw) > maxCompared)
		if len(raw) > maxCompared {
			return nil
		}
		side, err := markedSide(raw)
		learn(side)
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.encrypted() {
		return nil, fmt.Errorf("%s: %w", path, ErrEncrypted)
	}
	for i, obj := range s.objects {
		if obj.managed {
			s.managed[obj.key()] = i
		}
	}
	for _, output := range s.Outputs {
		if len(output.JSON) <= maxCompared {
			learn(outputSide(output))
		}
	}
	return s, nil
}

func (s *surveyed) read(visit func(int, json.RawMessage) error) (document, error) {
	return fromFile(s.path, func(r io.Reader) (document, error) { return scan(r, visit) })
}

// without gives the action to each of its objects that the other state lacks.
func (s *surveyed) without(other *surveyed, action stack.Action) []stack.Change {
	var changes []stack.Change
	for _, obj := range s.objects {
		if _, both := other.managed[obj.key()]; obj.managed && !both {
			changes = append(changes, obj.change(action))
		}
	}
	return changes
}

// updates reads both files again, holding only the earlier form of the objects that differ.
func updates(before, after *surveyed, mask func(string) string) ([]stack.Change, error) {
	var changes []stack.Change
	origins := map[int]int{}
	earlier := map[int]json.RawMessage{}
	for key, i := range after.managed {
		switch origin, both := before.managed[key]; {
		case !both || before.digests[origin] == after.digests[i]:
		case before.large[origin] || after.large[i]:
			change := after.objects[i].change(stack.Update)
			change.Attributes = tooLarge()
			changes = append(changes, change)
		default:
			origins[i], earlier[origin] = origin, nil
		}
	}
	if len(origins) == 0 {
		return changes, nil
	}
	_, err := before.read(func(i int, raw json.RawMessage) error {
		if _, wanted := earlier[i]; wanted {
			earlier[i] = bytes.Clone(raw)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	room := maxShown
	_, err = after.read(func(i int, raw json.RawMessage) error {
		origin, differs := origins[i]
		if !differs {
			return nil
		}
		change, err := update(before.objects[origin], after.objects[i], earlier[origin], raw, mask)
		if len(change.Attributes) > 0 {
			if room < 0 {
				change.Attributes = []stack.AttributeDiff{{Path: "(too many differences to show)"}}
			}
			for _, a := range change.Attributes {
				room -= len(a.Path) + len(a.Before) + len(a.After)
			}
			changes = append(changes, change)
		}
		delete(earlier, origin)
		return err
	})
	return changes, err
}

func update(was, is object, before, after json.RawMessage, mask func(string) string) (stack.Change, error) {
	change := is.change(stack.Update)
	from, err := guardedSide(before, was.resourceType)
	if err != nil {
		return change, err
	}
	to, err := guardedSide(after, is.resourceType)
	if err != nil {
		return change, err
	}
	change.Attributes = diff.Masked(from, to, mask)
	if was.tainted() != is.tainted() {
		change.Attributes = append(change.Attributes, stack.AttributeDiff{Path: "(tainted)", Before: fmt.Sprint(was.tainted()), After: fmt.Sprint(is.tainted())})
	}
	return change, nil
}

func outputSide(output stack.Value) diff.Side {
	return diff.Side{Value: output.JSON, Sensitive: fmt.Append(nil, output.Sensitive)}
}

func outputChanges(before, after stack.Values, mask func(string) string) []stack.Change {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var changes []stack.Change
	for _, name := range slices.Compact(names) {
		was, existed := before[name]
		is, exists := after[name]
		change := stack.Change{Address: stack.Address("output." + name), Action: stack.Update}
		if !existed {
			change.Action = stack.Create
		} else if !exists {
			change.Action = stack.Delete
		}
		if max(len(was.JSON), len(is.JSON)) <= maxCompared {
			change.Attributes = diff.Masked(outputSide(was), outputSide(is), mask)
		} else if digest(was.JSON) != digest(is.JSON) {
			change.Attributes = tooLarge()
		}
		if len(change.Attributes) > 0 || existed != exists {
			changes = append(changes, change)
		}
	}
	return changes
}
