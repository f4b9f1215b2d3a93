package module

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"driftless/internal/hclfile"
)

// In the text of a template, these stand for what is interpolated.
const (
	moduleDir = "\x01"
	rootDir   = "\x02"
	computed  = "\x03"
)

// scan looks through all of a file's expressions for the workspace and for paths that climb.
func (m *Module) scan(file *hcl.File) {
	if !worthScanning(file.Bytes) {
		return
	}
	if body, ok := file.Body.(*hclsyntax.Body); ok {
		m.scanBody("", body)
		return
	}
	var document any
	if json.Unmarshal(file.Bytes, &document) == nil {
		m.scanJSON(nil, document)
	}
}

func worthScanning(code []byte) bool {
	return bytes.Contains(code, []byte("..")) || bytes.Contains(code, []byte(".workspace"))
}

// prose reports whether an attribute is written for people, and so names no input.
func prose(name string) bool { return name == "description" || name == "error_message" || name == "//" }

func (m *Module) scanBody(kind string, body *hclsyntax.Body) {
	for name, attr := range body.Attributes {
		if kind == "module" && name == "source" {
			if _, isCall := constant(attr.Expr, cty.String); isCall {
				continue
			}
		}
		m.scanExpression(attr.Expr, !prose(name))
	}
	for _, block := range body.Blocks {
		if block.Type != "terraform" { // A backend's path is where state goes, and no input.
			m.scanBody(block.Type, block.Body)
		}
	}
}

func (m *Module) scanJSON(keys []string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			m.scanJSON(append(keys, key), item)
		}
	case []any:
		for _, item := range value {
			m.scanJSON(keys, item)
		}
	case string:
		isCall := len(keys) == 3 && keys[0] == "module" && keys[2] == "source" && !strings.Contains(value, "${")
		if len(keys) == 0 || keys[0] == "terraform" || isCall || !worthScanning([]byte(value)) {
			return
		}
		if expr, err := hclfile.ParseTemplate(value); err == nil {
			m.scanExpression(expr, !prose(keys[len(keys)-1]))
		}
	}
}

func (m *Module) scanExpression(expr hclsyntax.Expression, paths bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics { // It returns only what this function does.
		switch node := node.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if name := reference(node); name == "terraform.workspace" || name == "tofu.workspace" {
				m.UsesWorkspace = true
			}
		case *hclsyntax.TemplateExpr:
			if paths {
				m.scanText(flatten(node))
			}
		}
		return nil
	})
}

// reference is the first two names of a traversal.
func reference(expr *hclsyntax.ScopeTraversalExpr) string {
	if len(expr.Traversal) > 1 {
		if attr, ok := expr.Traversal[1].(hcl.TraverseAttr); ok {
			return expr.Traversal.RootName() + "." + attr.Name
		}
	}
	return ""
}

// flatten gives an expression as text, with a mark for each part that is not literal.
func flatten(expr hclsyntax.Expression) string {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range expr.Parts {
			text.WriteString(flatten(part))
		}
		return text.String()
	case *hclsyntax.LiteralValueExpr:
		if expr.Val.Type() == cty.String {
			return expr.Val.AsString()
		}
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "abspath" && len(expr.Args) == 1 {
			return flatten(expr.Args[0])
		}
	case *hclsyntax.ScopeTraversalExpr:
		switch reference(expr) {
		case "path.module":
			return moduleDir
		case "path.root", "path.cwd":
			return rootDir
		}
	}
	return computed
}

// shellWord finds the words of a command: quoted ones, which may hold spaces, and bare ones.
var shellWord = regexp.MustCompile("\"[^\"\n]*\"|'[^'\n]*'|cd \\.\\.(?:[\\s;&]|$)|[^\\s\"'`=:;,|&<>()@]+")

func (m *Module) scanText(text string) {
	if !strings.Contains(text, "..") {
		return
	}
	if !strings.ContainsAny(text, "\n\"';|&") { // It may be one path, spaces and all.
		m.addPath(text)
	}
	for _, word := range shellWord.FindAllString(text, -1) {
		switch {
		case word[0] == '"' || word[0] == '\'':
			m.scanText(word[1 : len(word)-1])
		case strings.HasPrefix(word, "cd .."):
			m.addPath("..")
		case word != "..":
			m.addPath(word)
		}
	}
}

func (m *Module) addPath(word string) {
	fromRoot := true
	// "%s" is format's stand-in for path.module.
	switch start, rest, _ := strings.Cut(word, "/"); start {
	case moduleDir, "%s":
		word, fromRoot = rest, false
	case rootDir:
		word = rest
	}
	if end := strings.IndexAny(word, moduleDir+rootDir+computed+"*?[{$%"); end >= 0 {
		word, _ = path.Split(word[:end])
	}
	if word = path.Clean(word); word != ".." && !strings.HasPrefix(word, "../") {
		return
	}
	m.ParentPaths = append(m.ParentPaths, word)
	if fromRoot {
		m.RootPaths = append(m.RootPaths, word)
	}
}
