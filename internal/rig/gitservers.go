package rig

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// SSHServer is OpenSSH's server, which lets this user in with one key.
type SSHServer struct {
	// Host is "127.0.0.1:PORT", and Key the private key that it accepts.
	Host, Key string
	// KnownHosts has a known_hosts line for each type of its keys: "ed25519", "ecdsa" and "rsa".
	KnownHosts map[string]string
	user       string
}

const sshdConfig = `ListenAddress %[1]s
HostKey %[2]s/ed25519
HostKey %[2]s/ecdsa
HostKey %[2]s/rsa
AuthorizedKeysFile %[2]s/client.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitOpen 127.0.0.1:*
SetEnv HOME=%[2]s
`

// SSHKey makes a key pair of a type at path and path.pub, and returns both.
func SSHKey(t testing.TB, kind, path string) (private, public string) {
	t.Helper()
	args := []string{"-q", "-t", kind, "-N", "", "-C", "", "-f", path}
	if kind == "rsa" {
		args = append(args, "-b", "2048") // The default takes seconds.
	}
	Must(t, exec.Command(Tool(t, "ssh-keygen"), args...))
	return ReadFile(t, path), strings.TrimSpace(ReadFile(t, path+".pub"))
}

// SSH starts the server.
func SSH(t testing.TB) *SSHServer {
	t.Helper()
	dir, port := t.TempDir(), FreePort(t)
	me, err := user.Current()
	Check(t, err)
	s := &SSHServer{Host: fmt.Sprintf("127.0.0.1:%d", port), KnownHosts: map[string]string{}, user: me.Username}
	s.Key, _ = SSHKey(t, "ed25519", filepath.Join(dir, "client"))
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		_, public := SSHKey(t, kind, filepath.Join(dir, kind))
		s.KnownHosts[kind] = fmt.Sprintf("[127.0.0.1]:%d %s", port, public)
	}
	if os.Geteuid() == 0 { // As root it needs the empty directory that Debian's service would make.
		Check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	WriteFiles(t, dir, map[string]string{"config": fmt.Sprintf(sshdConfig, s.Host, dir)})
	server := Background(t, exec.Command(Tool(t, "sshd"), "-D", "-e", "-f", filepath.Join(dir, "config")))
	server.Await("sshd to listen", func() bool { return strings.Contains(server.Log(), "Server listening") })
	return s
}

// URL is where the server offers a repository.
func (s *SSHServer) URL(repo *Repo) string { return "ssh://" + s.user + "@" + s.Host + repo.Dir }

// GitHTTP is git's own HTTP server for the repositories, each at /NAME.git. If there is a token, it
// must be the password.
func GitHTTP(t testing.TB, token string, repos map[string]*Repo) http.Handler {
	t.Helper()
	root := t.TempDir()
	for name, repo := range repos {
		Check(t, os.Symlink(filepath.Join(repo.Dir, ".git"), filepath.Join(root, name+".git")))
	}
	backend := &cgi.Handler{Path: Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "no entry", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

// Silent returns the address of a port that accepts connections and never answers.
func Silent(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0") // The kernel accepts for it.
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}
