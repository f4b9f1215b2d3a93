package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// buildEnv adds to the request's environment what depends on where the run takes place.
func (s *session) buildEnv() error {
	if err := os.RemoveAll(s.scratch()); err != nil {
		return err
	}
	for _, dir := range []string{s.scratch(), s.req.DataDir()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	s.env = map[string]string{"CHECKPOINT_DISABLE": "1"}
	maps.Copy(s.env, s.req.Env)
	s.result.HookEnv = map[string]string{}
	maps.Copy(s.result.HookEnv, s.req.HookEnv)
	s.env["TF_DATA_DIR"] = s.req.DataDir()
	s.env["PATH"] = filepath.Dir(s.req.Engine.Path) + string(filepath.ListSeparator) + s.env["PATH"]
	s.env[markerVariable] = s.req.marker()
	for name, content := range s.req.Files {
		path, err := s.writeScratch("credential-"+name, string(content))
		if err != nil {
			return err
		}
		s.env[name] = path
	}
	maps.Copy(s.env, s.req.HookEnv) // As in the plan, where the hooks came last.
	if s.env["HOME"] != "" {
		return nil
	}
	s.env["HOME"] = filepath.Join(s.req.Home, "home")
	return s.linkHelpers()
}

// linkHelpers puts credentials helpers in the one folder of a home where both engines look for them.
func (s *session) linkHelpers() error {
	plugins := filepath.Join(s.env["HOME"], ".terraform.d", "plugins")
	if len(s.req.Helpers) == 0 {
		return os.MkdirAll(s.env["HOME"], 0o700)
	}
	if err := os.MkdirAll(plugins, 0o700); err != nil {
		return err
	}
	for _, helper := range s.req.Helpers {
		link := filepath.Join(plugins, filepath.Base(helper))
		if err := os.RemoveAll(link); err != nil {
			return err
		}
		if err := os.Symlink(helper, link); err != nil {
			return err
		}
	}
	return nil
}

func environ(env map[string]string) []string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		all = append(all, name+"="+env[name])
	}
	return all
}
