package stack

import (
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
