package state

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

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
	// maxDetailed and maxShown bound the resources whose attributes one diff lists, and the text of
	// those, of which the answer to a client makes several copies.
	maxDetailed = 1000
	maxShown    = 1 << 20
)

// What stands in for attributes that are not listed.
const (
	tooLarge = "(too large to compare)"
	tooMany  = "(too many differences to show)"
)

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

// unlisted is an update that says why its attributes are not listed.
func (o object) unlisted(why string) stack.Change {
	change := o.change(stack.Update)
	change.Attributes = []stack.AttributeDiff{{Path: why}}
	return change
}

// surveyed is a state with a digest in place of each object's JSON.
type surveyed struct {
	document
	path    string
	digests []digest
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
	s.document, err = s.read(func(_ int, raw jsontext.Value) error {
		if s.large = append(s.large, len(raw) > maxCompared); len(raw) > maxCompared {
			s.digests = append(s.digests, streamedDigest(raw))
			return nil
		}
		inst, err := readInstance(raw)
		if err != nil {
			return err
		}
		s.digests = append(s.digests, inst.digest())
		side, err := inst.markedSide()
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

func (s *surveyed) read(visit func(int, jsontext.Value) error) (document, error) {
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

// updates lists the objects that both states have, in different forms.
func updates(before, after *surveyed, mask func(string) string) ([]stack.Change, error) {
	var changes []stack.Change
	origins := map[int]int{}
	for i, obj := range after.objects {
		switch origin, both := before.managed[obj.key()]; {
		case !obj.managed || !both || before.digests[origin] == after.digests[i] && before.objects[origin].tainted() == obj.tainted():
		case before.large[origin] || after.large[i]:
			changes = append(changes, obj.unlisted(tooLarge))
		case len(origins) == maxDetailed:
			changes = append(changes, obj.unlisted(tooMany))
		default:
			origins[i] = origin
		}
	}
	if len(origins) == 0 {
		return changes, nil
	}
	detailed, err := details(before, after, origins, mask)
	return append(changes, detailed...), err
}

// details reads both files again, to compare the objects that origins maps from their place in
// after to that in before. It holds only the earlier form of those.
func details(before, after *surveyed, origins map[int]int, mask func(string) string) ([]stack.Change, error) {
	earlier := map[int]instance{}
	for _, origin := range origins {
		earlier[origin] = instance{}
	}
	_, err := before.read(func(i int, raw jsontext.Value) (err error) {
		if _, wanted := earlier[i]; wanted {
			earlier[i], err = readInstance(raw)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var changes []stack.Change
	room := maxShown
	_, err = after.read(func(i int, raw jsontext.Value) error {
		origin, differs := origins[i]
		if !differs {
			return nil
		}
		if room < 0 {
			changes = append(changes, after.objects[i].unlisted(tooMany))
			return nil
		}
		later, err := readInstance(raw)
		if err != nil {
			return err
		}
		change, err := update(before.objects[origin], after.objects[i], earlier[origin], later, mask)
		for _, a := range change.Attributes {
			room -= len(a.Path) + len(a.Before) + len(a.After)
		}
		if len(change.Attributes) > 0 {
			changes = append(changes, change)
		}
		return err
	})
	return changes, err
}

func update(was, is object, before, after instance, mask func(string) string) (stack.Change, error) {
	change := is.change(stack.Update)
	from, err := before.guardedSide(was.resourceType)
	if err != nil {
		return change, err
	}
	to, err := after.guardedSide(is.resourceType)
	if err != nil {
		return change, err
	}
	change.Attributes = diff.Attributes(from, to, mask)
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
			change.Attributes = diff.Attributes(outputSide(was), outputSide(is), mask)
		} else if streamedDigest(was.JSON) != streamedDigest(is.JSON) {
			change.Attributes = []stack.AttributeDiff{{Path: tooLarge}}
		}
		if len(change.Attributes) > 0 || existed != exists {
			changes = append(changes, change)
		}
	}
	return changes
}
