package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

var envName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_.-]*$`)

// CheckEnv refuses an environment variable that cannot be one, or that would have the engine run
// something other than what the gates judged.
func CheckEnv(name, value string) error {
	switch {
	case !envName.MatchString(name):
		return fmt.Errorf(`a variable's name is letters, digits and "_", with no "=" or space`)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("the value of %s holds a NUL character", name)
	case name == "TF_WORKSPACE":
		return fmt.Errorf("%s cannot be set; use the manifest's workspace", name)
	case name == "TF_DATA_DIR", name == "TF_REATTACH_PROVIDERS",
		strings.HasPrefix(name, "TF_CLI_ARGS"), strings.HasPrefix(name, "DRIFTLESS_"):
		return fmt.Errorf("%s cannot be set, for driftless controls it; remove it", name)
	}
	return nil
}

// placeName fits the variables that say where a run acts, and not as whom.
var placeName = regexp.MustCompile(`_(REGION|ZONE|PROJECT|PROJECT_ID|PROFILE|NAMESPACE|SUBSCRIPTION_ID|TENANT_ID|REGION_NAME)$`)

// SecretEnv reports whether a credential set's variable is a secret. A region or a switch is none,
// and masking it would garble every plan.
func SecretEnv(name, value string) bool {
	return (!placeName.MatchString(name) || strings.HasPrefix(name, "TF_VAR_")) && value != "true" && value != "false"
}

// secretName takes "kubeconfig" in lower case only: the variable of that name holds a path.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|_pass$|secret|token|credential|sensitive|private_key|_key(_pem)?$|apikey$|access_key_id$|` +
	`connection_?string|conn_str$|^plaintext$|^TF_ENCRYPTION$|(?-i:kube_?(admin_)?config)`)

// SecretName reports whether a variable or an attribute is named like a secret. It errs towards yes,
// so it may decide what is hidden, and never what is dropped.
func SecretName(name string) bool { return secretName.MatchString(name) }

// InheritedSecret reports whether a variable of a whole environment, a person's or a pod's, is a
// secret. Masking every value there would mask their name and home.
func InheritedSecret(name, value string) bool { return SecretName(name) && SecretEnv(name, value) }

// secretSetting fits the names of the backends' settings that hold a credential, and no others.
var secretSetting = regexp.MustCompile(`password|token$|secret$|_key(_pem)?$|^(secret_id|conn_str|credentials|http_auth|client_certificate|(?i:authorization))$`)

// SecretSetting reports whether a backend's setting of this name holds a credential.
func SecretSetting(name string) bool { return secretSetting.MatchString(name) }

// Secrets lists the credentials among a backend's settings.
func (s Settings) Secrets() (secrets []string) {
	for name, value := range s.Attributes {
		if text := ""; SecretSetting(name) && json.Unmarshal(value, &text) == nil {
			secrets = append(secrets, text)
		}
		// Such as the headers of http, or the role that s3 assumes.
		if inner := (Settings{}); json.Unmarshal(value, &inner.Attributes) == nil {
			secrets = append(secrets, inner.Secrets()...)
		}
	}
	for _, block := range s.Blocks {
		secrets = append(secrets, block.Secrets()...)
	}
	return secrets
}

// WithoutSecrets is the backend less its credentials, which rotate. Of nil it is nil.
func (b *Backend) WithoutSecrets() *Backend {
	if b == nil {
		return nil
	}
	plain := *b
	plain.Attributes = maps.Clone(b.Attributes)
	maps.DeleteFunc(plain.Attributes, func(name string, _ json.RawMessage) bool {
		return name != "conn_str" && SecretSetting(name) // That one also says where the state is.
	})
	return &plain
}
