package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"driftless/internal/digest"
	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// reader gathers a module from its files. It checks only what it reads: the rest is the engine's to judge.
type reader struct {
	module    Module
	calls     map[string]Call
	protected map[stack.Address]bool
	versions  versions
	// init holds each thing that init depends on, by a name under which an override file can replace it.
	init map[string]string
	// providers maps each block that needs a provider to that provider's local name.
	providers map[string]string
	// statics holds the text of locals and variable defaults, which init may compute with.
	statics map[string]string

	source   []byte // Of the file being read.
	override bool
	diags    hcl.Diagnostics
}

func newReader(files []string) *reader {
	return &reader{
		module: Module{Files: files}, calls: map[string]Call{}, protected: map[stack.Address]bool{},
		init: map[string]string{}, providers: map[string]string{}, statics: map[string]string{},
	}
}

func blockOf(name string, labels ...string) hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: name, LabelNames: labels}
}

// content picks the named attributes and blocks out of a body of either syntax.
func (r *reader) content(body hcl.Body, attributes []string, blocks ...hcl.BlockHeaderSchema) *hcl.BodyContent {
	schema := &hcl.BodySchema{Blocks: blocks}
	for _, name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	content, _, diags := body.PartialContent(schema)
	r.diags = append(r.diags, diags...)
	return content
}

func (r *reader) read(file *hcl.File, override bool) error {
	r.source, r.override = file.Bytes, override
	top := r.content(file.Body, nil,
		blockOf("terraform"), blockOf("locals"), blockOf("language"), blockOf("import"),
		blockOf("module", "name"), blockOf("variable", "name"), blockOf("provider", "name"), blockOf("check", "name"),
		blockOf("resource", "type", "name"), blockOf("data", "type", "name"),
		blockOf("ephemeral", "type", "name"), blockOf("action", "type", "name"))
	for _, block := range top.Blocks {
		r.readBlock(block)
	}
	r.module.scan(file)
	return hclfile.FirstError(r.diags)
}

func (r *reader) readBlock(block *hcl.Block) {
	switch block.Type {
	case "terraform":
		r.readTerraform(block)
	case "module":
		r.readCall(block)
	case "resource":
		r.readLifecycle(block)
		r.readProviderUse(block)
	case "data", "ephemeral", "action", "import":
		r.readProviderUse(block)
	case "check":
		for _, data := range r.content(block.Body, nil, blockOf("data", "type", "name")).Blocks {
			r.readProviderUse(data)
		}
	case "provider":
		r.readProvider(block)
	case "language":
		r.readLanguage(block)
	case "variable":
		r.module.Variables = append(r.module.Variables, block.Labels[0])
		if attr := r.content(block.Body, []string{"default"}).Attributes["default"]; attr != nil {
			r.statics["var."+block.Labels[0]] = r.text(attr.Expr.Range())
		}
	case "locals":
		locals, _ := block.Body.JustAttributes() // A stray block here is the engine's to report.
		for name, attr := range locals {
			r.statics["local."+name] = r.text(attr.Expr.Range())
		}
	}
}

func (r *reader) text(span hcl.Range) string { return string(span.SliceBytes(r.source)) }

// constant is an expression's value, if it is written out and of this type.
func constant(expr hcl.Expression, as cty.Type) (cty.Value, bool) {
	value, err := hclfile.Constant(expr)
	if err == nil {
		value, err = convert.Convert(value, as)
	}
	return value, err == nil && value.IsKnown() && !value.IsNull()
}

// initText records a string that init depends on, and returns it unless it is computed.
func (r *reader) initText(name string, expr hcl.Expression) string {
	value, ok := constant(expr, cty.String)
	if !ok {
		r.init[name], r.module.InitUsesVariables = r.text(expr.Range()), true
		return ""
	}
	r.init[name] = value.AsString()
	return value.AsString()
}

func (r *reader) readCall(block *hcl.Block) {
	name := block.Labels[0]
	call := r.calls[name]
	call.Name = name
	attrs := r.content(block.Body, []string{"source", "version"}).Attributes
	if attr := attrs["source"]; attr != nil {
		call.Source = r.initText("module "+name, attr.Expr)
		if strings.HasPrefix(call.Source, `.\`) || strings.HasPrefix(call.Source, `..\`) { // The engines take these too.
			call.Source = strings.ReplaceAll(call.Source, `\`, "/")
		}
	}
	if attr := attrs["version"]; attr != nil {
		r.initText("module version "+name, attr.Expr)
	}
	r.calls[name] = call
}

func (r *reader) readLifecycle(block *hcl.Block) {
	address := stack.Address(strings.Join(block.Labels, "."))
	protected := r.protected[address]
	for _, lifecycle := range r.content(block.Body, nil, blockOf("lifecycle")).Blocks {
		if attr := r.content(lifecycle.Body, []string{"prevent_destroy"}).Attributes["prevent_destroy"]; attr != nil {
			value, known := constant(attr.Expr, cty.Bool)
			protected = !known || value.True() || (protected && !r.override)
		}
	}
	r.protected[address] = protected
}

// finish makes the module as these engines see it.
func (r *reader) finish(engines []stack.Engine) *Module {
	m := &r.module
	m.RequiredVersion = map[stack.Engine][]string{}
	for _, engine := range engines {
		if constraints := r.versions.of(engine); constraints != nil {
			m.RequiredVersion[engine] = constraints
		}
	}
	m.Calls = slices.Collect(maps.Values(r.calls))
	for address, protected := range r.protected {
		m.Resources = append(m.Resources, Resource{address, protected})
	}
	for _, name := range r.providers {
		if _, declared := r.init["provider "+name]; !declared && name != "terraform" { // That one is built in.
			r.init["provider "+name] = ""
		}
	}
	if m.InitUsesVariables {
		maps.Copy(r.init, r.statics)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.init)) {
		parts = append(parts, name, r.init[name])
	}
	m.InitDigest = digest.Of(parts)
	return m
}
