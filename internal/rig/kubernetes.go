package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Cluster is a real kube-apiserver, with RBAC and pod security admission, over a real etcd. Until
// it has a Node, nothing is garbage collected, and no pod runs.
type Cluster struct {
	URL string
	// Kubeconfig is the path of an administrator's configuration, and CA that of the server's certificates.
	Kubeconfig, CA string

	t          testing.TB
	dir, token string
	client     *http.Client
}

// Kubernetes starts an empty cluster.
func Kubernetes(t testing.TB) *Cluster {
	t.Helper()
	port, token := strconv.Itoa(FreePort(t)), rand.Text()
	c := &Cluster{URL: "https://127.0.0.1:" + port, t: t, dir: t.TempDir(), token: token}
	WriteFiles(t, c.dir, map[string]string{"tokens.csv": token + ",admin,admin,system:masters\n", "signing.key": signingKey(t)})
	cmd := exec.Command(Tool(t, "kube-apiserver"), "--etcd-servers="+startEtcd(t),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir=.",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer="+c.URL,
		"--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key")
	cmd.Dir, cmd.Env = c.dir, toolEnv(t)
	c.CA = filepath.Join(c.dir, "apiserver.crt")
	c.Kubeconfig = c.kubeconfig(token)
	server(t, cmd).Await("kube-apiserver to be ready", func() bool {
		return Exists(filepath.Join(c.dir, "apiserver.key")) && Run(t, c.Command("get", "--raw", "/readyz")).Code == 0
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ReadFile(t, c.CA)))
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	return c
}

func (c *Cluster) header(contentType string) http.Header {
	return http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {contentType}}
}

// Command prepares kubectl, as the administrator.
func (c *Cluster) Command(args ...string) *exec.Cmd {
	c.t.Helper()
	cmd := exec.Command(Tool(c.t, "kubectl"), args...)
	cmd.Env = append(bareEnv(c.dir), "KUBECONFIG="+c.Kubeconfig)
	return cmd
}

// Kubectl runs a kubectl command that has to succeed, and returns its standard output.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	return Must(c.t, c.Command(args...))
}

// Apply applies YAML that has to be admitted, without a warning.
func (c *Cluster) Apply(yaml string) {
	c.t.Helper()
	cmd := c.Command("apply", "--warnings-as-errors", "--filename", "-")
	cmd.Stdin = strings.NewReader(yaml)
	Must(c.t, cmd)
}

// CreateNamespace makes a namespace that admits only restricted pods, with its default service account.
func (c *Cluster) CreateNamespace(name string) {
	c.t.Helper()
	c.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels:
  {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s}}
`, name))
}

// Secret returns a Secret's decoded data, or nil if there is no such Secret.
func (c *Cluster) Secret(namespace, name string) map[string]string {
	c.t.Helper()
	found := c.Kubectl("get", "secret", name, "--namespace", namespace, "--ignore-not-found", "--output", "json")
	if found == "" {
		return nil
	}
	data := map[string]string{}
	for key, value := range Decode[struct{ Data map[string][]byte }](c.t, found).Data {
		data[key] = string(value)
	}
	return data
}

// KubeconfigFor returns the path of a configuration with only a service account's rights.
func (c *Cluster) KubeconfigFor(namespace, account string) string {
	c.t.Helper()
	return c.kubeconfig(strings.TrimSpace(c.Kubectl("create", "token", account, "--namespace", namespace)))
}

func (c *Cluster) kubeconfig(token string) string {
	c.t.Helper()
	dir := c.t.TempDir()
	WriteFiles(c.t, dir, map[string]string{"kubeconfig": fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: rig
contexts: [{name: rig, context: {cluster: rig, user: rig}}]
clusters: [{name: rig, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: rig, user: {token: %q}}]
`, c.URL, c.CA, token)})
	return filepath.Join(dir, "kubeconfig")
}

func startEtcd(t testing.TB) string {
	t.Helper()
	clients, peers := fmt.Sprintf("http://127.0.0.1:%d", FreePort(t)), fmt.Sprintf("http://127.0.0.1:%d", FreePort(t))
	cmd := exec.Command(Tool(t, "etcd"), "--data-dir", filepath.Join(t.TempDir(), "etcd"),
		"--listen-client-urls", clients, "--advertise-client-urls", clients, "--listen-peer-urls", peers,
		"--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	cmd.Env = toolEnv(t)
	server(t, cmd).Await("etcd to be healthy", Answers(clients+"/health"))
	return clients
}

func signingKey(t testing.TB) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	Check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
