package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Terraform takes such a kubeconfig.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"driftless/internal/stack"
)

// Kubernetes is the type of the backend that is a Secret.
const Kubernetes = "kubernetes"

// CheckLabels refuses a kubernetes backend whose Secret Terraform would overwrite. Terraform reads a
// state by its Secret's labels and writes it by name, so if one label is missing, merely opening
// the backend stores an empty state over the real one.
//
// The cluster is reached as Terraform reaches it, so the process must have the run's environment and directory.
func (r Resolved) CheckLabels(ctx context.Context, workspace string, env map[string]string) error {
	p := place{r, workspace, env}
	if p.text("secret_suffix") == "" { // That is for init to report.
		return nil
	}
	config, err := p.cluster()
	if err != nil {
		return fmt.Errorf("the kubernetes backend has no cluster to talk to: %w", err)
	}
	config.Timeout = 30 * time.Second
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	secrets := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(p.secretNamespace())
	// Init opens the default workspace before any other is selected.
	if err := p.checkWorkspace(ctx, secrets, "default"); err != nil || !named(workspace) {
		return err
	}
	return p.checkWorkspace(ctx, secrets, workspace)
}

// checkWorkspace reads a workspace's Secret, and the numbered parts in which a large state goes on.
func (p place) checkWorkspace(ctx context.Context, secrets metadata.ResourceInterface, workspace string) error {
	var names, missing []string
	for name := p.secretName(workspace); ; name = fmt.Sprintf("%s-part-%d", names[0], len(names)) {
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || len(names) > 0 && apierrors.IsForbidden(err) { // A role may name one Secret.
			break
		} else if err != nil {
			return fmt.Errorf("read the labels of the state's Secret %s/%s: %w", p.secretNamespace(), name, err)
		}
		names, missing = append(names, name), append(missing, p.missingLabels(workspace, secret.Labels)...)
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("the state's Secret lacks labels by which Terraform finds it, and would be overwritten with an empty state; "+
		"run `kubectl label secret -n %s %s --overwrite %s`", p.secretNamespace(), strings.Join(names, " "), strings.Join(slices.Compact(missing), " "))
}

func (p place) secretNamespace() string {
	return cmp.Or(p.setting("namespace", "KUBE_NAMESPACE"), "default")
}

func (p place) secretName(workspace string) string {
	return "tfstate-" + cmp.Or(workspace, "default") + "-" + p.text("secret_suffix")
}

// missingLabels gives each as a word for kubectl.
func (p place) missingLabels(workspace string, present map[string]string) (missing []string) {
	wanted := map[string]string{
		"tfstate": "true", "tfstateSecretSuffix": p.text("secret_suffix"), "tfstateWorkspace": workspace,
		"app.kubernetes.io/managed-by": "terraform",
	}
	var own Resolved
	_ = json.Unmarshal(p.Config["labels"], &own.Config) // Mostly there are none.
	for name := range own.Config {
		wanted[name] = own.text(name)
	}
	for name, want := range wanted {
		if value, set := present[name]; !set || value != want {
			missing = append(missing, stack.ShellWord(name+"="+want))
		}
	}
	return missing
}

// cluster lays the backend's own settings over those of the pod or of a kubeconfig. It leaves out
// the exec block, with which Terraform itself fails.
func (p place) cluster() (*rest.Config, error) {
	config, err := p.loadedConfig()
	if clientcmd.IsEmptyConfig(err) {
		config = &rest.Config{}
	} else if err != nil {
		return nil, err
	}
	if config.Host = cmp.Or(p.setting("host", "KUBE_HOST"), config.Host); config.Host == "" {
		return nil, errors.New("give it KUBE_CONFIG_PATH through a credential set's files")
	}
	config.Username = cmp.Or(p.setting("username", "KUBE_USER"), config.Username)
	config.Password = cmp.Or(p.setting("password", "KUBE_PASSWORD"), config.Password)
	config.BearerToken = cmp.Or(p.setting("token", "KUBE_TOKEN"), config.BearerToken)
	config.Insecure = config.Insecure || p.flag("insecure", "KUBE_INSECURE")
	config.CAData = []byte(cmp.Or(p.setting("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"), string(config.CAData)))
	config.CertData = []byte(cmp.Or(p.setting("client_certificate", "KUBE_CLIENT_CERT_DATA"), string(config.CertData)))
	config.KeyData = []byte(cmp.Or(p.setting("client_key", "KUBE_CLIENT_KEY_DATA"), string(config.KeyData)))
	return config, nil
}

func (p place) loadedConfig() (*rest.Config, error) {
	if p.flag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG") {
		return rest.InClusterConfig()
	}
	// With no file to read, the library takes the pod's own account.
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{Precedence: p.kubeconfigs()},
		&clientcmd.ConfigOverrides{
			CurrentContext: p.setting("config_context", "KUBE_CTX"),
			Context: kubeconfig.Context{
				AuthInfo: p.setting("config_context_auth_info", "KUBE_CTX_AUTH_INFO"),
				Cluster:  p.setting("config_context_cluster", "KUBE_CTX_CLUSTER"),
			},
		},
	).ClientConfig()
}

func (p place) flag(name, variable string) bool {
	set, _ := strconv.ParseBool(p.setting(name, variable)) // Unset is false.
	return set
}

func (p place) kubeconfigs() (files []string) {
	_ = json.Unmarshal(p.Config["config_paths"], &files) // Mostly there are none.
	if one := p.setting("config_path", "KUBE_CONFIG_PATH"); one != "" {
		files = []string{one}
	} else if len(files) == 0 {
		files = filepath.SplitList(p.env["KUBE_CONFIG_PATHS"])
	}
	for i, file := range files {
		if inHome, found := strings.CutPrefix(file, "~/"); found {
			files[i] = filepath.Join(p.env["HOME"], inHome)
		}
	}
	return files
}
