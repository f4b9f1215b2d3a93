package forge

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
	"slices"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
)

func eachMock(t *testing.T, test func(*testing.T, *mock)) {
	for _, kind := range []string{"github", "gitlab"} {
		t.Run(kind, func(t *testing.T) { test(t, newMock(t, kind)) })
	}
}

func TestPullRequestsArePagedAndForksLeftOut(t *testing.T) {
	eachMock(t, func(t *testing.T, m *mock) {
		got, err := m.open().PullRequests(t.Context(), "release/1")
		if err != nil || !slices.Equal(got, []PullRequest{{1, "head1"}, {4, "head4"}}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func keepsOneComment(t *testing.T, m *mock) {
	others := slices.Clone(m.comments)
	rig.Check(t, m.open().Comment(t.Context(), 7, Comment{Key: "infra", Markdown: "nothing", OnlyUpdate: true}))
	for _, text := range []string{"first", "second", "second"} {
		rig.Check(t, m.open().Comment(t.Context(), 7, Comment{Key: "infra", Markdown: text}))
	}
	if want := append(others, posted{4, "1", "<!-- driftless:infra -->\n\nsecond"}); !slices.Equal(m.comments, want) || m.writes != 2 {
		t.Errorf("after %d writes: %v", m.writes, m.comments)
	}
}

func TestOnlyOurOwnCommentIsUpdated(t *testing.T) { eachMock(t, keepsOneComment) }

func TestAGitHubAppKnowsItsComment(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	rig.Check(t, err)
	m := newMock(t, "github")
	m.cfg.Token = ""
	m.cfg.App = &App{AppID: 1, InstallationID: 5, PrivateKey: string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))}
	keepsOneComment(t, m)
}

func TestStatusesFitTheForge(t *testing.T) {
	eachMock(t, func(t *testing.T, m *mock) {
		f, long := m.open(), strings.Repeat("é🚀", 200)
		for _, status := range []Status{
			{Name: "a", State: Pending}, {Name: "a", State: Pending}, {Name: "a", State: Success, URL: "https://example.com"},
			{Name: long + "1", State: Failure, Description: long, URL: "https://example.com/" + long}, {Name: long + "2", State: Failure},
		} {
			status.Commit = sha
			rig.Check(t, f.SetStatus(t.Context(), status))
		}
		got := m.statuses[len(m.statuses)-3:]
		if got[0]["url"] != "https://example.com" || got[1]["name"] == got[2]["name"] || len([]rune(got[1]["name"])) > maxName {
			t.Errorf("got %v", got)
		}
		if err := f.SetStatus(t.Context(), Status{Commit: sha, State: "unknown"}); !Refused(err) {
			t.Errorf("a request at fault: %v", err)
		}
	})
}

func TestGitLabsAnswerForACommitOnNoBranchIsFinal(t *testing.T) {
	m, stray := newMock(t, "gitlab"), Status{Commit: "abc", State: Success}
	if err := m.open().SetStatus(t.Context(), stray); !Refused(err) || !strings.Contains(err.Error(), "on no branch") {
		t.Errorf("got %v", err)
	}
	m.cfg.Repository = "acme/misspelt"
	if err := m.open().SetStatus(t.Context(), stray); Refused(err) || !strings.Contains(fmt.Sprint(err), "check the forge block") {
		t.Errorf("with a wrong repository: %v", err)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(30 * time.Minute).Unix())
	for name, c := range map[string]struct {
		kind   string
		code   int
		header http.Header
		body   string
	}{
		"primary":             {"github", 403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, `{}`},
		"the last one left":   {"github", 200, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, `[]`},
		"secondary":           {"github", 403, http.Header{"Retry-After": {"600"}}, `{}`},
		"secondary, unstated": {"github", 403, nil, `{"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"}`},
		"GitLab's":            {"gitlab", 429, http.Header{"Ratelimit-Remaining": {"0"}, "Ratelimit-Reset": {reset}}, `Retry later`},
		"a proxy's":           {"gitea", 429, nil, ``},
	} {
		m := newMock(t, c.kind)
		m.intercept = func(w http.ResponseWriter, _ *http.Request) {
			for key := range c.header {
				w.Header().Set(key, c.header.Get(key))
			}
			http.Error(w, c.body, c.code)
		}
		f := m.open()
		if _, err := f.PullRequests(t.Context(), "release/1"); Refused(err) || strings.Contains(fmt.Sprint(err), "waiting for") != (c.code != 200) {
			t.Errorf("%s: %v", name, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := f.PullRequests(ctx, "release/1"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: the next call did not wait: %v", name, err)
		}
		cancel()
	}
}

func TestTheTokenStaysWithTheForge(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	eachMock(t, func(t *testing.T, m *mock) {
		m.intercept = http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP
		if _, err := m.open().PullRequests(t.Context(), "main"); !strings.Contains(fmt.Sprint(err), "redirects elsewhere") {
			t.Errorf("got %v", err)
		}
		m.cfg.Token = "canary-wrong"
		if _, err := m.open().PullRequests(t.Context(), "main"); Refused(err) || !strings.Contains(fmt.Sprint(err), "token is valid") || strings.Contains(fmt.Sprint(err), "canary") {
			t.Errorf("got %v", err)
		}
	})
}

func TestGitHubAPI(t *testing.T) {
	for site, want := range map[string]string{
		"https://github.com": "https://api.github.com", "https://api.github.com": "https://api.github.com", "https://acme.ghe.com": "https://api.acme.ghe.com",
		"https://git.example.com": "https://git.example.com/api/v3", "https://git.example.com/api/v3/": "https://git.example.com/api/v3",
	} {
		if got, err := GitHubAPI(site); got != want || err != nil {
			t.Errorf("%s: got %s, %v", site, got, err)
		}
	}
}
