package hclfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxErrors is how many of a file's faults are reported.
const maxErrors = 10

// Body reads the keys of a file or of a block. A key is valid because it is asked for: whatever
// is left when the reading function returns is reported, with the nearest valid key. Faults are
// collected, so readers need not check each step.
type Body struct {
	// Label is the block's label, if it has one.
	Label string
	// Place is where the block starts.
	Place Place

	syntax       *hclsyntax.Body
	file         *decoding
	keys, blocks []string
	// before is how many faults had been found when the reading of this body began.
	before int
}

type decoding struct {
	source []byte
	ctx    *hcl.EvalContext
	faults []*Error
}

// Decode has read take what it wants from a file that Parse returned, and returns the faults
// found, a line each.
func Decode(file *hcl.File, ctx *hcl.EvalContext, read func(*Body)) error {
	syntax := file.Body.(*hclsyntax.Body)
	root := &Body{Place: Place{syntax.SrcRange.Filename, 1}, syntax: syntax, file: &decoding{source: file.Bytes, ctx: ctx}}
	root.run(read)

	faults := root.file.faults
	slices.SortStableFunc(faults, byLine)
	// A line's later faults follow from its first.
	faults = slices.CompactFunc(faults, func(a, b *Error) bool { return a.Place == b.Place })
	var errs []error
	for _, fault := range faults[:min(len(faults), maxErrors)] {
		errs = append(errs, fault)
	}
	return errors.Join(errs...)
}

func byLine(a, b *Error) int { return cmp.Compare(a.Line, b.Line) }

func (b *Body) run(read func(*Body)) {
	b.before = len(b.file.faults)
	read(b)
	var unknown []*Error // Each holds a name at first: only those that will be shown are worded.
	for name, attr := range b.syntax.Attributes {
		if !slices.Contains(b.keys, name) {
			unknown = append(unknown, &Error{At(attr.NameRange), name})
		}
	}
	for _, block := range b.syntax.Blocks {
		if !slices.Contains(b.blocks, block.Type) {
			unknown = append(unknown, &Error{At(block.TypeRange), block.Type})
		}
	}
	slices.SortFunc(unknown, byLine)
	unknown = unknown[:min(len(unknown), maxErrors)]
	for _, fault := range unknown {
		fault.Message = b.unknown(fault.Message)
	}
	// A misspelled key goes before the fault that it causes, that a required key is missing.
	b.file.faults = slices.Insert(b.file.faults, b.before, unknown...)
}

func (b *Body) unknown(name string) string {
	switch {
	case slices.Contains(b.keys, name):
		return fmt.Sprintf("%s is not a block; write %[1]s = ...", name)
	case slices.Contains(b.blocks, name):
		return fmt.Sprintf(`%s is a block; write it without "="`, name)
	}
	return fmt.Sprintf("unknown key %q; the nearest valid key is %q", name, Nearest(name, slices.Concat(b.keys, b.blocks)))
}

// Sound reports whether what has been read of the body is free of faults, so that a check across
// its keys would say something new.
func (b *Body) Sound() bool { return len(b.file.faults) == b.before }

// Has reports whether the key is written in the body.
func (b *Body) Has(key string) bool { return b.syntax.Attributes[key] != nil }

// Calls reports whether the key's expression calls one of the functions.
func (b *Body) Calls(key string, functions ...string) (calls bool) {
	if b.Has(key) {
		_ = hclsyntax.VisitAll(b.syntax.Attributes[key].Expr, func(node hclsyntax.Node) hcl.Diagnostics {
			call, isCall := node.(*hclsyntax.FunctionCallExpr)
			calls = calls || isCall && slices.Contains(functions, call.Name)
			return nil
		})
	}
	return calls
}

// At is the place of the key, or of the block if the key is absent.
func (b *Body) At(key string) Place {
	if b.Has(key) {
		return At(b.syntax.Attributes[key].NameRange)
	}
	return b.Place
}

// Fail reports a fault at the key; with "", at the block.
func (b *Body) Fail(key, format string, args ...any) {
	b.Check(key, b.At(key).Errorf(format, args...))
}

// Check reports the error, if there is one. Unless it has a place, it is put at the key.
func (b *Body) Check(key string, err error) {
	if err == nil {
		return
	}
	fault, placed := errors.AsType[*Error](err)
	if !placed {
		fault = &Error{b.At(key), err.Error()}
		if key != "" {
			fault.Message = key + ": " + fault.Message
		}
	}
	b.file.faults = append(b.file.faults, fault)
}

// Require reports each of the keys that is absent or null.
func (b *Body) Require(keys ...string) {
	for _, key := range keys {
		if _, set := b.value(key); !set {
			b.Fail(key, "%s is required", key)
		}
	}
}

// Block reads the block of this type, which takes no label and may stand once.
func (b *Body) Block(name string, read func(*Body)) { b.each(name, 0, once(name, read)) }

// Blocks reads each block of this type, which takes no label.
func (b *Body) Blocks(name string, read func(*Body)) { b.each(name, 0, read) }

// LabelledBlock reads the block of this type, which takes a label and may stand once.
func (b *Body) LabelledBlock(name string, read func(*Body)) { b.each(name, 1, once(name, read)) }

// LabelledBlocks reads each block of this type, which takes a label.
func (b *Body) LabelledBlocks(name string, read func(*Body)) { b.each(name, 1, read) }

// NamedBlocks reads each block of this type, whose label no other may have.
func (b *Body) NamedBlocks(name string, read func(*Body)) {
	first := map[string]int{}
	b.each(name, 1, func(block *Body) {
		if line, taken := first[block.Label]; taken {
			block.Fail("", "%s %q is already defined on line %d", name, block.Label, line)
		} else {
			first[block.Label] = block.Place.Line
		}
		read(block)
	})
}

func once(name string, read func(*Body)) func(*Body) {
	var first int
	return func(block *Body) {
		if first != 0 {
			block.Fail("", "there can be only one %s block, and the first is on line %d", name, first)
		}
		first = cmp.Or(first, block.Place.Line)
		read(block)
	}
}

func (b *Body) each(name string, labels int, read func(*Body)) {
	b.blocks = append(b.blocks, name)
	for _, block := range b.syntax.Blocks {
		if block.Type != name {
			continue
		}
		inner := &Body{Place: At(block.TypeRange), syntax: block.Body, file: b.file}
		switch {
		case labels == 0 && len(block.Labels) > 0:
			inner.Fail("", "%s takes no label; write %[1]s { ... }", name)
		case labels == 1 && (len(block.Labels) != 1 || block.Labels[0] == ""):
			inner.Fail("", `%s takes one label; write %[1]s "..." { ... }`, name)
		default:
			if labels == 1 {
				inner.Label = block.Labels[0]
			}
			inner.run(read)
		}
	}
}
