package convert

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// liftBackend takes the backend block out of some HCL, in which it may or may not be wrapped in a
// terraform block, and returns the code that is left.
func (d *draft) liftBackend(f *field) (rest string, err error) {
	file, err := hclfile.Parse(f.path, []byte(f.text()))
	if err != nil {
		return "", err
	}
	rest = string(file.Bytes)
	for _, outer := range file.Body.(*hclsyntax.Body).Blocks {
		candidates := hclsyntax.Blocks{outer}
		if outer.Type == "terraform" {
			candidates = outer.Body.Blocks
		}
		for _, block := range candidates {
			if block.Type != "backend" || len(block.Labels) != 1 {
				continue
			}
			settings, err := hclfile.Settings(block.Body, nil)
			if err != nil {
				return "", err
			}
			d.backend = &stack.Backend{Type: block.Labels[0], Settings: settings}
			span := block.Range()
			if len(outer.Body.Attributes) == 0 && len(outer.Body.Blocks) == 1 {
				span = outer.Range()
			}
			return without(rest, span), nil
		}
	}
	return rest, nil
}

func without(code string, span hcl.Range) string {
	return strings.TrimRight(code[:span.Start.Byte], " \t") + strings.TrimPrefix(code[span.End.Byte:], "\n")
}

// addBackendFile lays a partial configuration over the backend.
func (d *draft) addBackendFile(f *field) error {
	if f.empty() {
		return nil
	}
	if d.backend == nil {
		d.note(f, "not carried, for the backend's type is in the module: save it beside the manifest and name it in backend_files")
		return nil
	}
	file, err := hclfile.Parse(f.path, []byte(f.text()))
	if err != nil {
		return err
	}
	settings, err := hclfile.Settings(file.Body.(*hclsyntax.Body), nil)
	d.backend.Settings = manifest.Overlay(d.backend.Settings, settings)
	return err
}

// keepCode keeps what stood beside a backend block, which only an inline module has a place for.
func (d *draft) keepCode(f *field, name, code string) {
	switch {
	case !hasBlocks(code):
	case d.module == "":
		d.files[name] = strings.TrimSpace(code) + "\n"
	default:
		d.note(f, "only a backend block can be carried to a remote module: copy the module into the repository and add the rest, or configure its providers through credentials")
	}
}

func hasBlocks(code string) bool {
	file, err := hclfile.Parse("", []byte(code))
	return err != nil || len(file.Body.(*hclsyntax.Body).Blocks) > 0
}

var endsInNumber = regexp.MustCompile(`-\d+"$`)

// tidyBackend drops the settings that must not be written down, or that tie it to the old pod.
func (d *draft) tidyBackend(f *field) {
	if d.backend == nil {
		return
	}
	f = &field{path: f.path} // These notes account for nothing in it.
	d.withholdSettings(f, d.backend.Settings)
	switch d.backend.Type {
	case "kubernetes":
		// Given no other way in, the backend uses the pod's own account anyway. Set, this would fail outside a cluster.
		delete(d.backend.Attributes, "in_cluster_config")
		d.note(f, "the daemon needs rights to the state's Secret and Lease; outside the cluster, give it KUBE_CONFIG_PATH through a credential set")
		if endsInNumber.Match(d.backend.Attributes["secret_suffix"]) {
			d.note(f, `newer versions of Terraform refuse a secret_suffix that ends in "-NUMBER": set engine = "tofu", or copy the state to another suffix`)
		}
	case "local":
		d.note(f, "the state is a file in the old controller's pod: copy it out, and bring it with `driftless restore --file`")
	}
}

func (d *draft) setIfMissing(name, text string) {
	if text != "" {
		d.backend.Settings = manifest.Overlay(stack.Settings{Attributes: map[string]json.RawMessage{name: jsonText(text)}}, d.backend.Settings)
	}
}
