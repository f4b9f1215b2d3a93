package module

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// Backend is a module's own backend or cloud block.
type Backend struct {
	// Type is "cloud" for a cloud block.
	Type string
	// Settings holds those that are constant.
	Settings stack.Settings
	// File is the path of the file that holds the block.
	File string
}

func (r *reader) readTerraform(block *hcl.Block) {
	content := r.content(block.Body, []string{"required_version"},
		blockOf("backend", "type"), blockOf("cloud"), blockOf("encryption"), blockOf("required_providers"))
	if attr := content.Attributes["required_version"]; attr != nil {
		r.readRequiredVersion(attr)
	}
	for _, inner := range content.Blocks {
		switch inner.Type {
		case "backend":
			r.readBackend(inner.Labels[0], inner)
		case "cloud":
			r.readBackend("cloud", inner)
		case "required_providers":
			r.readRequiredProviders(inner)
		case "encryption":
			text := r.blockText(inner)
			r.module.Encrypted = true
			r.init["encryption"] += text
			if strings.Contains(text, "var.") || strings.Contains(text, "local.") {
				r.module.InitUsesVariables = true
			}
		}
	}
}

func (r *reader) blockText(block *hcl.Block) string {
	end := block.Body.MissingItemRange() // In JSON, the closing brace.
	if native, ok := block.Body.(*hclsyntax.Body); ok {
		end = native.SrcRange
	}
	return r.text(hcl.RangeOver(block.DefRange, end))
}

func (r *reader) readBackend(kind string, block *hcl.Block) {
	if first := r.module.Backend; first != nil && !r.override {
		r.diags = append(r.diags, &hcl.Diagnostic{
			Severity: hcl.DiagError, Subject: &block.DefRange,
			Summary: fmt.Sprintf("a module can have only one backend, and %s has one already", first.File),
		})
		return
	}
	backend := &Backend{Type: kind, File: block.DefRange.Filename}
	var complete bool
	if native, ok := block.Body.(*hclsyntax.Body); ok {
		settings, err := hclfile.Settings(native, nil)
		backend.Settings, complete = settings, err == nil
	} else {
		backend.Settings, complete = r.jsonSettings(block.Body, nestedBlocks(kind)...)
	}
	r.module.Backend = backend
	if complete {
		settings, _ := json.Marshal(backend.Settings) // They were JSON a moment ago.
		r.init["backend"] = kind + string(settings)
	} else {
		r.init["backend"], r.module.InitUsesVariables = kind+r.blockText(block), true
	}
}

// nestedBlocks lists a backend's settings that are blocks, which JSON does not tell from objects.
func nestedBlocks(kind string) []hcl.BlockHeaderSchema {
	switch kind {
	case "remote", "cloud":
		return []hcl.BlockHeaderSchema{blockOf("workspaces")}
	case "kubernetes":
		return []hcl.BlockHeaderSchema{blockOf("exec")}
	case "oss", "cos":
		return []hcl.BlockHeaderSchema{blockOf("assume_role")}
	}
	return nil
}

// jsonSettings returns the constant settings of a JSON body, and whether those are all of them.
func (r *reader) jsonSettings(body hcl.Body, blocks ...hcl.BlockHeaderSchema) (settings stack.Settings, complete bool) {
	content, rest, diags := body.PartialContent(&hcl.BodySchema{Blocks: blocks})
	attrs, more := rest.JustAttributes()
	r.diags = append(append(r.diags, diags...), more...)
	complete = true
	if len(attrs) > 0 {
		settings.Attributes = map[string]json.RawMessage{}
	}
	for name, attr := range attrs {
		if value, err := hclfile.EvalJSON(attr.Expr, nil); err == nil {
			settings.Attributes[name] = value
		} else {
			complete = false
		}
	}
	if len(content.Blocks) > 0 {
		settings.Blocks = map[string]stack.Settings{}
	}
	for _, block := range content.Blocks {
		inner, whole := r.jsonSettings(block.Body)
		settings.Blocks[block.Type], complete = inner, complete && whole
	}
	return settings, complete
}
