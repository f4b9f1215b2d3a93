package runner

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"driftless/internal/redact"
	"driftless/internal/stack"
)

// Redactor masks every secret that the request holds or points to.
func (req Request) Redactor() *redact.Redactor {
	secrets := &redact.Redactor{}
	secrets.Add(req.Secrets...)
	for _, content := range req.Files {
		secrets.Add(string(content))
	}
	secrets.Add(slices.Collect(maps.Values(req.HookEnv))...)
	secrets.Add(req.mountedSecrets(os.DirFS("/"))...)
	for _, name := range req.SecretEnv {
		secrets.Add(req.Env[name])
	}
	for _, login := range req.Git {
		secrets.Add(login.Token, login.SSHKey)
	}
	for _, value := range req.Variables {
		if value.Sensitive {
			secrets.AddJSON(value.JSON)
		}
	}
	return secrets
}

const (
	accountToken = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	// maxMounted is the size of the largest file that is taken for a token or a key.
	maxMounted = 64 << 10
)

// mountedSecrets reads the files through which a platform hands a run its identity.
func (req Request) mountedSecrets(root fs.FS) (secrets []string) {
	var paths []string
	if req.Env["KUBERNETES_SERVICE_HOST"] != "" {
		paths = append(paths, accountToken)
	}
	for _, name := range req.SecretEnv {
		if stack.SecretName(name) && path.IsAbs(req.Env[name]) {
			paths = append(paths, req.Env[name])
		}
	}
	for _, file := range paths {
		file = path.Clean(file)[1:]
		if info, err := fs.Stat(root, file); err == nil && info.Mode().IsRegular() && info.Size() <= maxMounted {
			content, _ := fs.ReadFile(root, file) // What the run cannot read, it cannot print.
			secrets = append(secrets, string(content))
		}
	}
	return secrets
}
