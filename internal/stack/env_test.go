package stack

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestInheritedSecretsAreToldByName(t *testing.T) {
	for entry, want := range map[string]bool{
		"GITHUB_TOKEN=abcdef": true, "PGPASSWORD=abcdef": true, "DB_PASS=abcdef": true, "AWS_ACCESS_KEY_ID=abcdef": true,
		"PG_CONN_STR=host=db": true, "TF_ENCRYPTION=abcdef": true, "GOOGLE_CREDENTIALS={}": true, "TF_VAR_kubeconfig=abcdef": true,
		"HOME=/home/me": false, "PWD=/home/me": false, "KUBECONFIG=/home/me/config": false, "KMS_KEY_ID=abcdef": false,
		"TOKENIZERS_PARALLELISM=false": false, "SECRETS_NAMESPACE=default": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); InheritedSecret(name, value) != want {
			t.Errorf("%s is a secret: %t", entry, !want)
		}
	}
}

func TestABackendsSecretsAreFoundAtAnyDepth(t *testing.T) {
	var settings Settings
	if err := json.Unmarshal([]byte(`{"attributes": {"key": "no", "secret_key": "1", "http_auth": "2", "headers": {"Authorization": "3", "Accept": "no"},
		"assume_role_with_web_identity": {"role_arn": "no", "web_identity_token": "4"}}, "blocks": {"b": {"attributes": {"token": "5"}}}}`), &settings); err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(slices.Values(settings.Secrets())); strings.Join(got, "") != "12345" {
		t.Errorf("the secrets are %q", got)
	}
}
