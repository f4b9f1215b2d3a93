package web_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
	"driftless/daemon/web"
	"driftless/internal/rig"
)

const heldPage = "/stacks/" + string(apitest.Held)

// secretOf is the value of the token with this name.
func secretOf(name string) string { return "secret-of-" + name }

// everyToken has each role three times: as "ROLE", "ROLE-prod" and "ROLE-staging".
func everyToken() (tokens []config.Token) {
	for _, role := range []config.Role{config.Viewer, config.Approver, config.Admin} {
		for suffix, scope := range map[string][]string{"": nil, "-prod": {"infra/prod/**"}, "-staging": {"infra/staging/**"}} {
			name := string(role) + suffix
			tokens = append(tokens, config.Token{Name: name, Value: secretOf(name), Role: role, Stacks: scope})
		}
	}
	return tokens
}

// site is the handler on loopback, in front of a scripted daemon.
type site struct {
	t   testing.TB
	url string
	svc *apitest.Service
	cfg atomic.Pointer[config.Config]
}

func newSite(t testing.TB, script apitest.Script) *site {
	s := &site{t: t, svc: apitest.New(script)}
	server := httptest.NewServer(web.Handler(s.svc, access.New(s.cfg.Load)))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL
	s.cfg.Store(&config.Config{PublicURL: server.URL, Tokens: everyToken()})
	return s
}

func (s *site) reconfigure(change func(*config.Config)) {
	cfg := *s.cfg.Load()
	change(&cfg)
	s.cfg.Store(&cfg)
}

func (s *site) client(token string) *api.Client {
	client, err := api.Connect(s.url, token)
	rig.Check(s.t, err)
	return client
}

// visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*site
	http *http.Client
	// csrf is the secret in the last page that had one.
	csrf string
}

type answer struct {
	status     int
	body, path string
	header     http.Header
}

func (s *site) stranger() *visitor {
	jar, err := cookiejar.New(nil)
	rig.Check(s.t, err)
	return &visitor{site: s, http: &http.Client{Jar: jar}}
}

func (s *site) signedIn(name string) *visitor {
	s.t.Helper()
	v := s.stranger()
	if got := v.post("/login?next=/sources", url.Values{"token": {secretOf(name)}}); got.status != http.StatusOK {
		s.t.Fatalf("%s could not sign in: %d", name, got.status)
	}
	return v
}

var csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

// send takes headers as "Name: value".
func (v *visitor) send(method, path, body string, headers ...string) answer {
	v.t.Helper()
	request, err := http.NewRequest(method, v.url+path, strings.NewReader(body))
	rig.Check(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := v.http.Do(request)
	rig.Check(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	rig.Check(v.t, err)
	if found := csrfField.FindSubmatch(content); found != nil {
		v.csrf = string(found[1])
	}
	return answer{response.StatusCode, string(content), response.Request.URL.RequestURI(), response.Header}
}

func (v *visitor) get(path string, headers ...string) answer {
	return v.send(http.MethodGet, path, "", headers...)
}

// post sends a form as the page would, with the session's secret.
func (v *visitor) post(path string, form url.Values, headers ...string) answer {
	return v.send(http.MethodPost, path, form.Encode()+"&csrf="+v.csrf, headers...)
}

// expect takes texts that must be in the body or, after a "!", must not.
func (a answer) expect(t testing.TB, status int, texts ...string) {
	t.Helper()
	if a.status != status {
		t.Errorf("%s: status %d, not %d", a.path, a.status, status)
	}
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(a.body, bare) == absent {
			t.Errorf("%s: want %q", a.path, text)
		}
	}
}
