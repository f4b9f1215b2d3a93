// Package manifest turns a driftless.hcl into the specs of its stacks, and evaluates their variables.
package manifest

import (
	"cmp"
	"errors"
	"path"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/digest"
	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// FileName is the name of the file that makes a directory a stack.
const FileName = "driftless.hcl"

// Each stack block copies the shared settings, so both their number and all that they hold are bounded.
const (
	maxStacks = 1000
	maxItems  = 200_000
)

// Defaults is a source's defaults block. The zero value is none.
type Defaults struct{ settings *draft }

// ReadDefaults reads a source's defaults block. Its paths start at each manifest's directory.
func ReadDefaults(body *hclfile.Body) Defaults {
	settings := newDraft()
	settings.read(body, true)
	if body.Has("name") {
		body.Fail("name", "name cannot be a default, for every stack would claim it")
	}
	return Defaults{settings}
}

// Digest changes when the defaults do.
func (d Defaults) Digest() string { return digest.Of(d.settings) }

// ID is the ID of the stack that has this name or, lacking one, this directory.
func ID(source, name string) stack.ID { return stack.ID(path.Join(source, name)) }

var validLabel = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// Parse returns the stacks of the manifest in dir, which is relative to the repository's root.
// It does no I/O, and so leaves each Dependency.Stack empty.
func Parse(source, dir string, content []byte, defaults Defaults) ([]stack.Spec, error) {
	file, err := hclfile.Parse(path.Join(dir, FileName), content)
	if err != nil {
		return nil, err
	}
	meter(file.Body.(*hclsyntax.Body))

	var specs []stack.Spec
	var items int
	err = hclfile.Decode(file, &hcl.EvalContext{Functions: Functions()}, func(body *hclfile.Body) {
		add := func(settings *draft, label string) {
			spec, err := settings.finish(source, dir, label)
			body.Check("", err)
			specs, items = append(specs, spec), items+settings.items()
		}
		shared := cmp.Or(defaults.settings, newDraft()).clone()
		shared.read(body, false)
		body.NamedBlocks("stack", func(block *hclfile.Body) {
			if len(specs) == maxStacks || items > maxItems {
				block.Rest()
				body.Fail("", "the manifest has more than the limit of %d stack blocks, or of %d variables and other items in them; split it", maxStacks, maxItems)
				return
			}
			if !validLabel.MatchString(block.Label) {
				block.Check("", errors.New(`a stack's label may hold only letters, digits, "_", "-" and "."`))
			}
			own := shared.clone()
			own.read(block, false)
			add(own, block.Label)
		})
		if len(specs) == 0 {
			add(shared, "")
		}
	})
	if err != nil {
		return nil, err
	}
	return specs, nil
}
