// Package convert turns the Kubernetes objects of other Terraform controllers into manifests that
// point at the same state.
package convert

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Options says how KubeVela's controller was run, which its objects do not tell.
type Options struct {
	// StateNamespace is its TERRAFORM_BACKEND_NAMESPACE.
	StateNamespace string
	// UIDSuffix is whether it ran with --controller-namespace, and so named states by UID.
	UIDSuffix bool
}

// Stack is one converted object.
type Stack struct {
	// From names the object: its kind, namespace and name.
	From string `json:"from"`
	Dir  string `json:"dir"`
	// Files holds the manifest, and any code and scripts, by their paths in Dir.
	Files map[string]string `json:"files"`
	// Notes lists what was not carried over, and what is left to do.
	Notes []Note `json:"notes"`
}

// Note is about one field of the object. It never quotes a value that could be secret.
type Note struct {
	Field string `json:"field"`
	Text  string `json:"text"`
}

// Convert converts each object that it knows. The others serve as context, as a ProviderConfig does.
func Convert(objects []Object, options Options) ([]Stack, error) {
	known := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return converterFor(o) == nil })
	if len(known) == 0 {
		return nil, errors.New("found nothing to convert; give a KubeVela Configuration, a GalleyBytes Terraform or a Crossplane Workspace")
	}
	namesakes, taken := map[string]int{}, map[string]string{}
	for _, object := range known {
		namesakes[object.name]++
	}
	var stacks []Stack
	for _, object := range known {
		dir := object.name
		if namesakes[dir] > 1 {
			dir = path.Join(object.namespace, dir)
		}
		converted, err := convertOne(object, objects, options)
		if first, twice := taken[dir]; err == nil && twice {
			err = fmt.Errorf("it would share a directory with the object at %s; convert them apart", first)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", object.place, object, err)
		}
		converted.Dir, taken[dir] = dir, object.place
		stacks = append(stacks, converted)
	}
	return stacks, nil
}

func converterFor(object Object) func(*draft) error {
	switch object.group + "/" + object.kind {
	case "terraform.core.oam.dev/Configuration":
		return fromKubeVela
	case "tf.galleybytes.com/Terraform", "tf.isaaguilar.com/Terraform":
		return fromGalleyBytes
	case "tf.upbound.io/Workspace", "tf.m.upbound.io/Workspace", "tf.crossplane.io/Workspace":
		return fromCrossplane
	}
	return nil
}

func convertOne(object Object, all []Object, options Options) (Stack, error) {
	// These become a path, so they are held to the rule that Kubernetes holds them to.
	if len(validation.IsDNS1123Subdomain(object.name)) > 0 || (object.namespace != "" && len(validation.IsDNS1123Label(object.namespace)) > 0) {
		return Stack{}, errors.New("metadata has no valid name or namespace; if this is a template, render it first")
	}
	d := newDraft(object, all, options)
	if err := converterFor(object)(d); err != nil {
		return Stack{}, err
	}
	return d.finish()
}

// Write writes the stacks under dir. If one of their files exists already, it writes nothing.
func Write(dir string, stacks []Stack) error {
	files := map[string]string{}
	for _, s := range stacks {
		for name, content := range s.Files {
			files[path.Join(dir, s.Dir, name)] = content
		}
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists already; remove it, or choose another directory with --out", name)
		}
	}
	for _, name := range names {
		mode := fs.FileMode(0o644)
		if path.Ext(name) == ".sh" {
			mode = 0o755
		}
		if err := os.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(files[name]), mode); err != nil {
			return err
		}
	}
	return nil
}
