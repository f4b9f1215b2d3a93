package runner

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
	"driftless/planner/backend"
)

// generated starts the name of each file that is added to a module. The engine reads override
// and variable files in the order of their names, and "~" comes last.
const generated = "~driftless"

// generate gives the root module its backend and variables, and returns warnings about them.
func (s *session) generate(choice backend.Choice) (warnings []string, err error) {
	override := hclwrite.NewEmptyFile()
	if choice.Override {
		override.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{choice.Type})
	}
	if choice.Warning != "" {
		warnings = append(warnings, choice.Warning)
	}
	values := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(s.req.Variables)) {
		value, written := s.req.Variables[name], s.req.Spec.Variables[name]
		if !slices.Contains(s.setup.Root.Variables, name) {
			// A source's defaults may well set a variable that only some modules have.
			if path.Dir(written.File) == s.req.Spec.Dir {
				warnings = append(warnings, fmt.Sprintf("%s:%d: the module declares no variable %q", written.File, written.Line, name))
			}
			continue
		}
		values[name] = value.JSON
		if value.Sensitive {
			override.Body().AppendNewBlock("variable", []string{name}).Body().SetAttributeValue("sensitive", cty.True)
		}
	}
	if err := s.loan.Write(filepath.Join(s.dir, generated+"_override.tf"), override.Bytes()); err != nil {
		return nil, err
	}
	return warnings, s.writeVariables(values)
}

// writeVariables writes files that the engine loads by itself, for OpenTofu may need variables in
// commands that take no -var-file. The engine reads strings in a JSON one as they are.
func (s *session) writeVariables(values map[string]json.RawMessage) error {
	prefix, count := generated, 0
	// A name that starts with an accent comes later still.
	own, _ := fs.Glob(os.DirFS(s.dir), "*.auto.tfvars*") // The pattern is valid.
	if len(own) > 0 && slices.Max(own) > prefix {
		prefix = slices.Max(own) + generated
	}
	add := func(origin string, content []byte) error {
		stem, isJSON := strings.CutSuffix(path.Base(origin), ".json")
		name := fmt.Sprintf("%s-%03d-%s.auto.tfvars", prefix, count, strings.TrimSuffix(stem, ".tfvars"))
		if isJSON {
			name += ".json"
		}
		count, s.origins = count+1, append(s.origins, name, origin)
		return s.loan.Write(filepath.Join(s.dir, name), content)
	}
	for _, name := range s.req.Spec.VarFiles {
		content, err := os.ReadFile(s.tree.Path(name))
		if err != nil {
			return err
		}
		if err := add(name, hclfile.CleanLines(content)); err != nil {
			return err
		}
	}
	if len(values) == 0 {
		return nil
	}
	content, err := json.MarshalIndent(values, "", "  ")
	if err != nil {
		return err
	}
	return add("variables.json", content)
}

// unprotect turns prevent_destroy off where a person has lifted it and the code still has it.
// Other calls of the same module lose the engine's guard, and keep the gate's.
func (s *session) unprotect() error {
	overrides := map[string]*hclwrite.File{}
	for _, block := range s.req.Unprotect {
		dir, protected := s.setup.ProtectedIn[block]
		if !protected {
			continue
		}
		if overrides[dir] == nil {
			overrides[dir] = hclwrite.NewEmptyFile()
		}
		names := strings.Split(string(block), ".")
		resource := overrides[dir].Body().AppendNewBlock("resource", names[len(names)-2:])
		resource.Body().AppendNewBlock("lifecycle", nil).Body().SetAttributeValue("prevent_destroy", cty.False)
	}
	for dir, override := range overrides {
		if err := s.loan.Write(filepath.Join(dir, generated+"_unprotect_override.tf"), override.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
