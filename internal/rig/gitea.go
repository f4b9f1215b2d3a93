package rig

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// Forge is a Gitea server with one administrator.
type Forge struct {
	// URL has no final slash. Token belongs to User and has every scope.
	URL, User, Token string
	t                testing.TB
}

const giteaConfig = `RUN_USER = %[1]s
WORK_PATH = %[2]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]d
ROOT_URL = http://127.0.0.1:%[3]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[2]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// Gitea starts a forge with no repositories. Its webhooks may call loopback only.
func Gitea(t testing.TB) *Forge {
	t.Helper()
	dir, port := t.TempDir(), FreePort(t)
	me, err := user.Current()
	Check(t, err)
	WriteFiles(t, dir, map[string]string{"app.ini": fmt.Sprintf(giteaConfig, me.Username, dir, port)})
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.Command(Tool(t, "gitea"), append([]string{"--config", filepath.Join(dir, "app.ini"), "--work-path", dir}, args...)...)
		cmd.Dir, cmd.Env = dir, append(bareEnv(dir), "PATH="+os.Getenv("PATH"), "USER="+me.Username)
		return cmd
	}
	f := &Forge{URL: fmt.Sprintf("http://127.0.0.1:%d", port), User: "acme", t: t}
	Background(t, gitea("web")).Await("gitea to answer", Answers(f.URL+"/api/healthz"))
	created := strings.Fields(Must(t, gitea("admin", "user", "create", "--admin", "--username", f.User,
		"--email", "acme@example.com", "--random-password", "--must-change-password=false",
		"--access-token", "--access-token-scopes", "all")))
	f.Token = created[len(created)-1]
	return f
}

// API calls the forge's API, at a path below /api/v1 and with a JSON body, and returns the body of its success.
func (f *Forge) API(method, path, body string) string {
	f.t.Helper()
	header := http.Header{"Authorization": {"token " + f.Token}, "Content-Type": {"application/json"}}
	return Request(f.t, method, f.URL+"/api/v1"+path, header, body).ok(f.t)
}

// Host creates the private repository User/name, makes it repo's origin, pushes main, which needs a
// commit, and returns the clone URL. Later commits get there by repo.Git("push", "origin", BRANCH).
func (f *Forge) Host(name string, repo *Repo) string {
	f.t.Helper()
	f.API(http.MethodPost, "/user/repos", fmt.Sprintf(`{"name": %q, "private": true, "default_branch": "main"}`, name))
	address := fmt.Sprintf("%s/%s/%s.git", f.URL, f.User, name)
	origin, err := url.Parse(address)
	Check(f.t, err)
	origin.User = url.UserPassword(f.User, f.Token)
	repo.Git("remote", "add", "origin", origin.String())
	repo.Git("push", "--quiet", "origin", "main")
	Eventually(f.t, "gitea to take in the push", func() bool {
		return strings.Contains(f.API(http.MethodGet, fmt.Sprintf("/repos/%s/%s/branches", f.User, name), ""), `"main"`)
	})
	return address
}
