package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"driftless/internal/hclfile"
	"driftless/sources/manifest"
)

// contents holds a digest of each file, by path. That of a file which cannot be read is zero.
type contents map[string][sha256.Size]byte

// reads gives a configuration its file() and env(), and remembers what they returned: one load
// sees one version of each file, and so does a default backend that is evaluated later.
type reads struct {
	dir      string
	contents contents
	results  map[[2]string]string
	// altered maps what HCL made of a result to the result, where they differ.
	altered map[string]string
	// frozen is set when the load ends. From then on nothing is read or written here.
	frozen bool
}

func newReads(dir string) *reads {
	return &reads{dir: dir, contents: contents{}, results: map[[2]string]string{}, altered: map[string]string{}}
}

func (r *reads) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.dir, path)
}

func (r *reads) context() *hcl.EvalContext {
	functions := manifest.Functions()
	functions["file"], functions["env"] = r.remembered("file", r.file), r.remembered("env", env)
	return &hcl.EvalContext{Functions: functions}
}

func (r *reads) remembered(name string, read func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "name", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			call := [2]string{name, args[0].AsString()}
			if _, done := r.results[call]; !done {
				if r.frozen {
					return cty.NilVal, hclfile.CallError("its argument cannot depend on the stack")
				}
				text, err := read(call[1])
				if err != nil {
					return cty.NilVal, hclfile.CallError(err.Error())
				}
				r.results[call] = text
				if normal := cty.NormalizeString(text); normal != text {
					r.altered[normal] = text
				}
			}
			return cty.StringVal(r.results[call]), nil
		},
	})
}

// asRead undoes what HCL does to all text, which is to normalise its accents. A password is only
// good with the very bytes that were read.
func (r *reads) asRead(value string) string { return cmp.Or(r.altered[value], value) }

func env(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", fmt.Errorf("the environment variable %q is not set", name)
	}
	return value, nil
}

func (r *reads) file(name string) (string, error) {
	content, err := r.named(name)
	if content = hclfile.Clean(content); err == nil && !isText(content) {
		err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8 or, if it is binary, put it alone in a credential set's files", r.absolute(name))
	}
	return strings.TrimRight(string(content), "\n"), err
}

func isText(content []byte) bool { return utf8.Valid(content) && !slices.Contains(content, 0) }

// named reads a file that the configuration names.
func (r *reads) named(name string) ([]byte, error) {
	if strings.Contains(name, "\n") {
		return nil, errors.New("it takes a file's path, and was given what looks like its content")
	}
	content, err := r.readFile(r.absolute(name))
	if len(content) > hclfile.MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", r.absolute(name), hclfile.MaxSize>>20)
	}
	return content, err
}

// readFile reads a file up to the limit, and notes its digest even if it fails.
func (r *reads) readFile(path string) ([]byte, error) {
	r.contents[path] = [sha256.Size]byte{}
	// Opening a pipe would block, and a reload could not read it again.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := hclfile.ReadUpTo(file, hclfile.MaxSize)
	if err == nil {
		r.contents[path] = sha256.Sum256(content)
	}
	return content, err
}
