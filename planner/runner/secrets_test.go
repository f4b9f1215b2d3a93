package runner

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestMountedSecretsAreThoseThatSecretVariablesPointTo(t *testing.T) {
	root := fstest.MapFS{
		accountToken[1:]: {Data: []byte("account")}, "run/token": {Data: []byte("identity")},
		"etc/config": {Data: []byte("plain")}, "large": {Data: make([]byte, maxMounted+1)},
	}
	req := Request{
		Env: map[string]string{
			"KUBERNETES_SERVICE_HOST": "127.0.0.1", "A_TOKEN_FILE": "/run//token", "A_CONFIG": "/etc/config",
			"MANIFESTS_TOKEN": "/etc/config", "LARGE_KEY": "/large", "SECRETS": "/run", "PASSWORD": "/",
		},
		SecretEnv: []string{"A_TOKEN_FILE", "A_CONFIG", "LARGE_KEY", "SECRETS", "PASSWORD"},
	}
	if got := req.mountedSecrets(root); !slices.Equal(got, []string{"account", "identity"}) {
		t.Errorf("the secrets are %q", got)
	}
}
