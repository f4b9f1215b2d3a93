package manifest

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"driftless/internal/hclfile"
	"driftless/internal/stack"
)

func (d *draft) readPaths(b *hclfile.Body) {
	if b.Text("module", &d.Module) {
		d.Places["module"] = b.At("module")
	}
	for key, list := range map[string]*[]string{"var_files": &d.VarFiles, "backend_files": &d.BackendFiles, "watch": &d.Watch} {
		if names(b, key, list) {
			d.Places[key] = b.At(key)
		}
	}
	for _, pattern := range d.Watch {
		if b.Has("watch") && !doublestar.ValidatePattern(pattern) {
			b.Fail("watch", "watch: %q is not a valid glob", pattern)
		}
	}
}

// resolvePaths makes the spec's paths relative to the repository's root.
func (d *draft) resolvePaths(spec *stack.Spec) (err error) {
	within := func(key, dir string, written ...string) (resolved []string) {
		for _, name := range written {
			joined, fault := join(dir, name)
			if fault == nil && key != "watch" && strings.Contains(name, `\`) {
				fault = errors.New(`has a backslash; write "/" between folders`)
			}
			if fault != nil && err == nil {
				err = d.Places[key].Errorf("%s: the path %q %s", key, name, fault)
			}
			resolved = append(resolved, joined)
		}
		return resolved
	}
	spec.VarFiles = within("var_files", spec.Dir, d.VarFiles...)
	spec.BackendFiles = within("backend_files", spec.Dir, d.BackendFiles...)
	spec.Watch = within("watch", escapeGlob(spec.Dir), d.Watch...)
	for i, dep := range spec.Dependencies {
		spec.Dependencies[i].Dir = within("dependency "+dep.Name, spec.Dir, dep.Dir)[0]
	}
	if !strings.Contains(d.Module, ":") {
		spec.Module = within("module", spec.Dir, d.Module)[0]
		return err
	}
	var fault error
	if spec.Remote, spec.Module, fault = parseRemote(d.Module); fault != nil {
		return d.Places["module"].Errorf("module: %s", fault)
	}
	return err
}

func join(dir, name string) (string, error) {
	joined := path.Join(dir, name)
	switch {
	case path.IsAbs(name):
		return "", errors.New("is absolute; write it relative to the manifest's directory")
	case joined == ".." || strings.HasPrefix(joined, "../"):
		return "", errors.New("leaves the repository")
	}
	return joined, nil
}

func escapeGlob(dir string) string {
	var escaped strings.Builder
	for _, char := range []byte(dir) {
		if strings.IndexByte(`*?[]{}\`, char) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(char)
	}
	return escaped.String()
}

// parseRemote reads "git::URL//subdir?ref=REF". Its errors leave the URL out: it may hold a password.
func parseRemote(source string) (remote *stack.RemoteModule, dir string, err error) {
	address, isGit := strings.CutPrefix(source, "git::")
	address, rawQuery, _ := strings.Cut(address, "?")
	start := 0
	if i := strings.Index(address, "://"); i >= 0 {
		start = i + len("://")
	}
	repository, subdir, _ := strings.Cut(address[start:], "//")
	if !isGit || repository == "" || strings.HasPrefix(address, "-") {
		return nil, "", errors.New(`write a path, or "git::URL//subdir?ref=REF"`)
	}
	remote = &stack.RemoteModule{URL: address[:start] + repository}
	if start > 0 {
		parsed, err := url.Parse(remote.URL)
		if err != nil {
			return nil, "", errors.New("the URL is not valid")
		}
		if _, has := parsed.User.Password(); has {
			return nil, "", errors.New("the URL holds a password; put it in a git block of a credential set")
		}
	}
	// A "+" is part of a tag such as v1.0.0+build, and no space.
	query, err := url.ParseQuery(strings.ReplaceAll(rawQuery, "+", "%2B"))
	remote.Ref = query.Get("ref")
	query.Del("ref")
	query.Del("depth") // It changes how much is fetched, and not what is found.
	if err != nil || len(query) > 0 || strings.Contains(remote.Ref, "//") {
		return nil, "", errors.New(`only ref may follow the "?", and //subdir goes before it`)
	}
	if subdir, err = join(".", cmp.Or(subdir, ".")); err != nil {
		return nil, "", errors.New("the subdirectory leaves the remote repository")
	}
	return remote, path.Join(stack.RemoteRoot, subdir), nil
}
