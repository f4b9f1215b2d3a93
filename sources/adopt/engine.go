package adopt

import (
	"bytes"
	"slices"

	"driftless/internal/module"
	"driftless/internal/stack"
)

const lockFile = ".terraform.lock.hcl"

// engineOf is the engine that a directory's own files point to, or empty.
func (r *repository) engineOf(dir *directory) stack.Engine {
	if dir.code.Encrypted || slices.ContainsFunc(dir.code.Files, module.IsTofuOnly) {
		return stack.Tofu
	}
	// Either engine's providers may come from the other's registry, so the header goes first.
	lock := r.read(dir, lockFile)
	for _, sign := range []struct {
		text   string
		engine stack.Engine
	}{
		{`"tofu init"`, stack.Tofu}, {`"terraform init"`, stack.Terraform},
		{"registry.opentofu.org/", stack.Tofu}, {"registry.terraform.io/", stack.Terraform},
	} {
		if bytes.Contains(lock, []byte(sign.text)) {
			return sign.engine
		}
	}
	for _, holder := range append([]*directory{dir}, r.above(dir)...) {
		switch {
		case holder.has(".opentofu-version"):
			return stack.Tofu
		case holder.has(".terraform-version"):
			return stack.Terraform
		}
	}
	// OpenTofu has no default host for these.
	if b := dir.code.Backend; b != nil && (b.Type == "cloud" || b.Type == "remote") && b.Settings.Attributes["hostname"] == nil {
		return stack.Terraform
	}
	return ""
}

// usualEngine is the engine that the repository's root modules point to, if they agree.
func (r *repository) usualEngine() (usual stack.Engine) {
	for _, dir := range r.dirs {
		if dir.code == nil || dir.code.Backend == nil || r.whyNoRoot(dir) != "" {
			continue
		}
		switch engine := r.engineOf(dir); {
		case usual == "":
			usual = engine
		case engine != "" && engine != usual:
			return ""
		}
	}
	return usual
}
