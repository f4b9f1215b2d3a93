package config

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// DefaultBackend keeps the state of the stacks whose manifest and module name no backend.
type DefaultBackend struct {
	kind    string
	body    *hclsyntax.Body
	ctx     *hcl.EvalContext
	secrets []string
}

// For is the backend of one stack. It reads no file.
func (d *DefaultBackend) For(id stack.ID) (stack.Backend, error) {
	ctx := d.ctx.NewChild()
	ctx.Variables = map[string]cty.Value{"stack": cty.ObjectVal(map[string]cty.Value{
		"id": cty.StringVal(string(id)), "slug": cty.StringVal(id.Slug()),
	})}
	settings, err := hclfile.Settings(d.body, ctx)
	if err != nil {
		return stack.Backend{}, err
	}
	return stack.Backend{Type: d.kind, Settings: settings}, nil
}

func (l *loader) readDefaultBackend(b *hclfile.Body) {
	manifest.CheckBackendType(b)
	backend := &DefaultBackend{kind: b.Label, body: b.Rest(), ctx: l.context()}
	one, err := backend.For("source/one")
	b.Check("", err)
	if other, _ := backend.For("source/other"); err == nil && reflect.DeepEqual(one, other) {
		b.Fail("", "default_backend would give every stack the same state; put ${stack.id} or ${stack.slug} in its key")
	}
	backend.secrets = one.Secrets()
	l.cfg.DefaultBackend = backend
}
