package sources

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestSSH(t *testing.T) {
	t.Parallel()
	server, repo := rig.SSH(t), repoWith(t, stacks("a"))
	url := server.URL(repo)
	with := func(url, key, knownHosts string) *Source {
		return open(t, Config{URL: url, Login: stack.GitLogin{SSHKey: key, KnownHosts: knownHosts}})
	}
	for kind, line := range server.KnownHosts {
		source := with(url, strings.ReplaceAll(server.Key, "\n", "\r\n"), line+"\r\n")
		fetch(t, source)
		pushed := repo.Push(files{"a/x": kind})
		equal(t, "commit with only the "+kind+" key known", fetch(t, source).Commit, pushed)
	}

	otherKey, otherPublic := rig.SSHKey(t, "ed25519", filepath.Join(t.TempDir(), "key"))
	err := fetchError(t, with(url, server.Key, "other.example.com "+otherPublic))
	says(t, err, "host key unknown")
	_, offered, _ := strings.Cut(err.Error(), "add this line to known_hosts: ")
	fetch(t, with(url, server.Key, offered))

	known := server.KnownHosts["ed25519"]
	says(t, fetchError(t, with(url, server.Key, strings.Fields(known)[0]+" "+otherPublic)), "host key changed", known)
	says(t, fetchError(t, with(url, otherKey, known)), "unable to authenticate", "ssh_key")
	says(t, fetchError(t, with(url+"/it's none", server.Key, known)), "it's none", "does not appear to be a git repository")
}

func certificateOf(server *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestHTTPSTokensAndAPrivateCA(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(rig.GitHTTP(t, "s3cr3t/token", map[string]*rig.Repo{"infra": repoWith(t, stacks("a"))}))
	defer server.Close()
	url, login := server.URL+"/infra.git", stack.GitLogin{Token: "s3cr3t/token", CA: certificateOf(server)}
	source := open(t, Config{URL: url, Login: login})
	fetch(t, source)
	logins, err := source.Logins(t.Context())
	rig.Check(t, err)
	equal(t, "logins", logins, map[string]stack.GitLogin{server.Listener.Addr().String(): {Username: "x-access-token", Token: login.Token, CA: login.CA}})

	says(t, fetchError(t, open(t, Config{URL: url, Login: stack.GitLogin{Token: login.Token}})), "certificate")
	says(t, fetchError(t, open(t, Config{URL: url, Login: stack.GitLogin{Token: "wrong", CA: login.CA}})), "authentication failed")
	says(t, fetchError(t, open(t, Config{URL: server.URL + "/none.git", Login: login})), "not found")
	fetch(t, open(t, Config{URL: strings.Replace(url, "://", "://me:s3cr3t%2Ftoken@", 1), Login: stack.GitLogin{CA: login.CA}}))
}

func TestNoErrorHoldsCredentials(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		http.Error(w, "no entry for "+user+" with "+password+", "+r.Header.Get("Authorization"), http.StatusBadGateway)
	}))
	defer echo.Close()
	host, closed := echo.Listener.Addr().String(), fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	for _, cfg := range []Config{
		{URL: "http://me:hunter2@" + host + "/x"},
		{URL: "http://hunter2@" + host + "/x"},
		{URL: "http://" + host + "/x", Login: stack.GitLogin{Username: "me", Token: "hunter2"}},
		{URL: "https://me:hunter2@" + closed + "/x"},
		{URL: "https://me:hunter2%zz@" + closed + "/x"},
		{URL: "http://" + closed + "/x", Proxy: "http://me:hunter2@" + closed},
		{URL: "http://" + closed + "/x", Proxy: "http://me:hunter2%zz@" + closed},
	} {
		shown := ""
		source, err := Open(cfg, t.TempDir())
		if err == nil {
			shown, _ = source.Describe()
			err = fetchError(t, source)
		}
		// The second is "me:hunter2" in base64.
		if text := shown + err.Error(); strings.Contains(text, "hunter2") || strings.Contains(text, "bWU6aHVudGVyMg") {
			t.Errorf("%s: %s", cfg.URL, text)
		}
	}
}

func TestProxy(t *testing.T) {
	t.Parallel()
	// Only the proxy can serve the repository: nothing listens at its URL.
	proxy := serve(t, "", map[string]*rig.Repo{"infra": repoWith(t, stacks("a"))})
	find(t, fetch(t, open(t, Config{URL: fmt.Sprintf("http://127.0.0.1:%d/infra.git", rig.FreePort(t)), Proxy: proxy})), "a")
}

func TestSSHThroughASOCKSProxy(t *testing.T) {
	t.Parallel()
	server, repo, dir := rig.SSH(t), repoWith(t, stacks("a")), t.TempDir()
	proxy := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	cfg := Config{URL: server.URL(repo), Proxy: "socks5://" + proxy, Login: stack.GitLogin{SSHKey: server.Key, KnownHosts: server.KnownHosts["ed25519"]}}
	source := open(t, cfg)
	says(t, fetchError(t, source), proxy)

	rig.Check(t, errors.Join(os.WriteFile(dir+"/key", []byte(server.Key), 0o600), os.WriteFile(dir+"/hosts", []byte(cfg.Login.KnownHosts), 0o600)))
	tunnel := rig.Background(t, exec.Command(rig.Tool(t, "ssh"), "-F", "none", "-N", "-D", proxy, "-i", dir+"/key",
		"-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", "-o", "UserKnownHostsFile="+dir+"/hosts", strings.TrimSuffix(cfg.URL, repo.Dir)))
	tunnel.Await("a fetch through the proxy", func() bool { _, err := source.Fetch(t.Context()); return err == nil })

	cfg.Proxy = "http://" + proxy
	says(t, fetchError(t, open(t, cfg)), "socks5://")
}

func TestGitDaemon(t *testing.T) {
	t.Parallel()
	repo, port := repoWith(t, stacks("a")), rig.FreePort(t)
	daemon := rig.Background(t, exec.Command(repo.Git("--exec-path")+"/git-daemon", "--verbose", "--reuseaddr", "--export-all", "--listen=127.0.0.1", fmt.Sprint("--port=", port), repo.Dir))
	daemon.Await("git to listen", func() bool { return strings.Contains(daemon.Log(), "Ready") })
	find(t, fetch(t, open(t, Config{URL: fmt.Sprintf("git://127.0.0.1:%d%s", port, repo.Dir)})), "a")
}

func TestGitHubApp(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	rig.Check(t, err)
	var issued atomic.Int32
	mux := http.NewServeMux()
	mux.Handle("/", rig.GitHTTP(t, "ghs_installation", map[string]*rig.Repo{"infra": repoWith(t, stacks("a"))}))
	mux.HandleFunc("POST /api/v3/app/installations/7/access_tokens", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ey") {
			t.Error("the request for a token holds no JWT")
		}
		// The first token has run out by the time that it is next needed.
		expires := time.Now().Add(time.Duration(issued.Add(1)-1) * time.Hour)
		fmt.Fprintf(w, `{"token": "ghs_installation", "expires_at": %q}`, expires.Format(time.RFC3339))
	})
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	app := GitHubApp{AppID: 1, InstallationID: 7, PrivateKey: string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))}
	cfg := Config{URL: server.URL + "/infra.git", Login: stack.GitLogin{CA: certificateOf(server)}, GitHubApp: &app}
	source := open(t, cfg)
	fetch(t, source)
	logins, err := source.Logins(t.Context())
	rig.Check(t, err)
	equal(t, "token", logins[server.Listener.Addr().String()].Token, "ghs_installation")
	equal(t, "tokens issued", issued.Load(), 2)

	app.InstallationID = 8
	says(t, fetchError(t, open(t, cfg)), "github_app", "installation_id")
}

func TestASilentServerTimesOut(t *testing.T) {
	t.Parallel()
	key, public := rig.SSHKey(t, "ed25519", filepath.Join(t.TempDir(), "key"))
	for _, scheme := range []string{"http", "https", "ssh", "git"} {
		cfg := Config{URL: scheme + "://" + rig.Silent(t) + "/x", Login: stack.GitLogin{SSHKey: key, KnownHosts: "example.com " + public}, Timeout: 100 * time.Millisecond}
		says(t, fetchError(t, open(t, cfg)), "timed out")
	}
}

func TestARevisionDoesNotWaitForAFetch(t *testing.T) {
	t.Parallel()
	repo := repoWith(t, stacks("a"))
	git := rig.GitHTTP(t, "", map[string]*rig.Repo{"infra": repo})
	var stall atomic.Bool
	stalled, over := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !stall.CompareAndSwap(true, false) {
			git.ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, "0008NAK\n0100\x01PACK")
		w.(http.Flusher).Flush()
		close(stalled)
		<-over
	}))
	defer server.Close()
	defer close(over)
	source := open(t, Config{URL: server.URL + "/infra.git"})
	first := fetch(t, source)
	pushed := repo.Commit("Next")
	stall.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { _, err := source.Fetch(ctx); ended <- err }()
	<-stalled
	equal(t, "archive", archived(t, first, "a"), stacks("a"))
	if cached, _ := source.Cached(); cached != first {
		t.Error("Cached gave another revision")
	}
	cancel()
	equal(t, "cancelled", errors.Is(<-ended, context.Canceled), true)
	equal(t, "commit after the broken download", fetch(t, source).Commit, pushed)
}
