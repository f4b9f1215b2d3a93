package convert

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
	"driftless/sources/manifest"
)

// finish reports the fields that are left, and writes the manifest.
func (d *draft) finish() (Stack, error) {
	d.noteLeft(d.spec)
	file := hclwrite.NewEmptyFile()
	if err := d.render(file.Body()); err != nil {
		return Stack{}, err
	}
	text := d.header() + string(file.Bytes())
	if _, err := manifest.Parse("", ".", []byte(text), manifest.Defaults{}); err != nil {
		return Stack{}, fmt.Errorf("its manifest would not be valid: %w", err)
	}
	d.files[manifest.FileName] = text
	return Stack{From: d.object.String(), Files: d.files, Notes: d.notes}, nil
}

func (d *draft) header() string {
	lines := []string{fmt.Sprintf("Converted from %s. Stop the old controller before you approve a plan.", d.object)}
	for _, note := range d.notes {
		lines = append(lines, "TODO "+note.Field+": "+note.Text)
	}
	var header strings.Builder
	for _, line := range lines { // A field's name could hold a line break, and so end the comment.
		header.WriteString("# " + strings.Join(strings.Fields(line), " ") + "\n")
	}
	return header.String() + "\n"
}

func (d *draft) render(body *hclwrite.Body) error {
	setText(body, "module", d.module)
	setText(body, "engine", "terraform")
	setText(body, "version", d.version)
	setText(body, "workspace", d.workspace)
	setText(body, "apply", "manual")
	if d.keep {
		setText(body, "on_delete", "keep")
	}
	if err := d.renderValues(body); err != nil {
		return err
	}
	if d.backend != nil {
		if err := hclfile.WriteSettings(addBlock(body, "backend", d.backend.Type), d.backend.Settings); err != nil {
			return err
		}
	}
	for _, hook := range d.hooks {
		setList(addBlock(body, "hook", string(hook.Point)), "command", hook.Command)
	}
	if d.export != nil {
		outputs := addBlock(body, "outputs")
		setText(outputs, "kubernetes_secret", d.export.Namespace+"/"+d.export.Name)
		setList(outputs, "include", d.export.Include)
		setList(outputs, "omit", d.export.Omit)
	}
	return nil
}

func (d *draft) renderValues(body *hclwrite.Body) error {
	env, err := literals(d.env)
	if err != nil {
		return err
	}
	for name, value := range d.env {
		if value[0] != '"' {
			env[name] = hclwrite.TokensForFunctionCall("jsonencode", env[name])
		}
	}
	variables, err := literals(d.variables)
	if err != nil {
		return err
	}
	for _, name := range d.secrets {
		variables[name] = hclwrite.TokensForTraversal(hcl.Traversal{hcl.TraverseRoot{Name: "secret"}, hcl.TraverseAttr{Name: name}})
	}
	setMap(body, "env", env)
	setMap(body, "variables", variables)
	return nil
}

func literals(values map[string]json.RawMessage) (map[string]hclwrite.Tokens, error) {
	tokens := map[string]hclwrite.Tokens{}
	for name, data := range values {
		value, err := hclfile.FromJSON(data)
		if err == nil {
			_, err = hclfile.ToJSON(value) // It refuses a number that would take gigabytes to write out.
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		tokens[name] = hclfile.Literal(value)
	}
	return tokens, nil
}

func setMap(body *hclwrite.Body, key string, values map[string]hclwrite.Tokens) {
	var items []hclwrite.ObjectAttrTokens
	for _, name := range slices.Sorted(maps.Keys(values)) {
		item := hclwrite.ObjectAttrTokens{Name: hclwrite.TokensForIdentifier(name), Value: values[name]}
		if name == "for" || strings.Contains(name, ".") {
			item.Name = hclfile.Literal(cty.StringVal(name))
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		body.AppendNewline()
		body.SetAttributeRaw(key, hclwrite.TokensForObject(items))
	}
}

func setText(body *hclwrite.Body, key, text string) {
	if text != "" {
		body.SetAttributeRaw(key, hclfile.Literal(cty.StringVal(text)))
	}
}

func setList(body *hclwrite.Body, key string, texts []string) {
	var items []cty.Value
	for _, text := range texts {
		items = append(items, cty.StringVal(text))
	}
	if len(items) > 0 {
		body.SetAttributeRaw(key, hclfile.Literal(cty.ListVal(items)))
	}
}

func addBlock(body *hclwrite.Body, name string, labels ...string) *hclwrite.Body {
	body.AppendNewline()
	return body.AppendNewBlock(name, labels).Body()
}
