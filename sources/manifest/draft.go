package manifest

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/go-version"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

// draft is a stack's settings while they are laid over one another: the built-in defaults, the
// source's, the manifest's, a stack block's. Its paths are still as they were written.
type draft struct {
	stack.Spec
	Name string
	// Places says where each path was written, by its key, for the checks that need the directory.
	Places map[string]hclfile.Place
	// references holds what each variable refers to.
	references map[string][]reference
}

func newDraft() *draft {
	return &draft{Places: map[string]hclfile.Place{}, Spec: stack.Spec{
		Apply: stack.ApplyAuto, FirstApply: stack.FirstApprove, OnDelete: stack.DeleteApprove,
		Timeout: time.Hour, Parallelism: 10, Drift: stack.Drift{Every: 10 * time.Minute, Correct: true},
	}}
}

// clone copies what a later layer changes in place. Everything else is replaced whole.
func (d *draft) clone() *draft {
	c := *d
	c.Places, c.Env, c.Variables = maps.Clone(d.Places), maps.Clone(d.Env), maps.Clone(d.Variables)
	c.Dependencies, c.Hooks = slices.Clone(d.Dependencies), slices.Clone(d.Hooks)
	return &c
}

// items counts the entries of which each stack has its own copy.
func (d *draft) items() int {
	count := len(d.Variables) + len(d.Env) + len(d.Dependencies) + len(d.Hooks) + len(d.VarFiles) + len(d.BackendFiles) + len(d.Watch)
	if d.Backend != nil {
		count += len(d.Backend.Attributes) + len(d.Backend.Blocks)
	}
	return count
}

// read lays one body over the draft.
func (d *draft) read(b *hclfile.Body, inConfig bool) {
	if b.Text("name", &d.Name) {
		b.Check("name", checkName(d.Name))
	}
	hclfile.OneOf(b, "engine", &d.Engine, stack.Tofu, stack.Terraform)
	if b.Text("version", &d.Version) {
		if _, err := version.NewConstraint(d.Version); err != nil {
			b.Fail("version", `version must be a constraint, such as "~> 1.11" or "1.11.5"`)
		}
	}
	if b.Text("workspace", &d.Workspace) && !validWorkspace(d.Workspace) {
		b.Fail("workspace", `workspace may hold only ASCII letters, digits, "_", "-" and "."`)
	}
	hclfile.OneOf(b, "apply", &d.Apply, stack.ApplyAuto, stack.ApplyManual, stack.ApplyNever)
	hclfile.OneOf(b, "first_apply", &d.FirstApply, stack.FirstApprove, stack.FirstAuto)
	hclfile.OneOf(b, "on_delete", &d.OnDelete, stack.DeleteApprove, stack.DeleteDestroy, stack.DeleteKeep)
	names(b, "allow_destroy", &d.AllowDestroy)
	b.PositiveDuration("timeout", &d.Timeout)
	hclfile.Int(b, "parallelism", &d.Parallelism, 1)
	names(b, "credentials", &d.Credentials)
	d.readPaths(b)
	d.readEnv(b)
	d.readVariables(b, inConfig)
	d.readBlocks(b)
}

// names reads a list in which no item is empty.
func names(b *hclfile.Body, key string, into *[]string) bool {
	set := b.Strings(key, into)
	if set && slices.Contains(*into, "") {
		b.Fail(key, "%s holds an empty string", key)
	}
	return set
}

func checkName(name string) error {
	if strings.ContainsAny(name, `:*?[]{}\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New(`a name cannot hold a control character or any of : * ? [ ] { } \`)
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return errors.New(`a name is words with single slashes between them, such as "prod/db"`)
		}
	}
	return nil
}

// validWorkspace is the engines' rule, less the names that mean something in a path or as a flag.
func validWorkspace(name string) bool {
	return name != "." && name != ".." && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.~+@=:$&", r))
	})
}

// finish makes the spec of the stack with this label, in this directory.
func (d *draft) finish(source, dir, label string) (stack.Spec, error) {
	spec := d.clone().Spec
	spec.ID, spec.Dir, spec.Label = ID(source, cmp.Or(d.Name, dir)), dir, label
	if label != "" {
		spec.ID += stack.ID(":" + label)
	}
	for i := range spec.Dependencies {
		spec.Dependencies[i].Label = cmp.Or(spec.Dependencies[i].Label, label)
	}
	return spec, cmp.Or(d.resolvePaths(&spec), d.checkDependencies())
}
