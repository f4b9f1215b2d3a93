package forge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"driftless/internal/rig"
)

const (
	token = "canary-t0ken"
	sha   = "9f2c41d0b7a35e8c6f1d2a4b9e07c3586d1f2e4a"
	// mockPage is small, so that every list takes several pages.
	mockPage = 2
)

// mock is the part of GitHub's or GitLab's REST API that is used, with its documented limits.
type mock struct {
	t   *testing.T
	mux *http.ServeMux
	cfg Config

	mu       sync.Mutex
	comments []posted
	statuses []map[string]string
	writes   int
	// intercept, if set, answers the next request.
	intercept http.HandlerFunc
}

// newMock's users are "1", whose token it is, and "2", who has copied the marker onto pull request 7.
func newMock(t *testing.T, kind string) *mock {
	m := &mock{t: t, mux: http.NewServeMux(), comments: []posted{
		{1, "2", "<!-- driftless:infra -->\ncopied"}, {2, "1", "> <!-- driftless:infra -->\nquoted"}, {3, "1", "<!-- driftless:other -->"},
	}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.cfg = Config{Kind: kind, URL: server.URL, Token: token, Repository: "acme/infra"}
	if kind == "gitlab" {
		m.cfg.Repository = "acme/team/infra"
		m.gitLab()
	} else {
		m.gitHub()
	}
	return m
}

func (m *mock) open() *Forge {
	f, err := Open(m.cfg)
	rig.Check(m.t, err)
	return f
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	signed := r.Header.Get("Authorization") + r.Header.Get("Private-Token")
	switch answer := m.intercept; {
	case answer != nil:
		m.intercept = nil
		answer(w, r)
	case !strings.HasSuffix(signed, token) && !strings.HasPrefix(r.URL.Path, "/api/v3/app"):
		http.Error(w, fmt.Sprintf(`{"message": "Bad credentials %s"}`, signed), http.StatusUnauthorized)
	default:
		m.mux.ServeHTTP(w, r)
	}
}

func (m *mock) reply(pattern, body string) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

func (m *mock) list(pattern, wantQuery string, items func() []string) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if !regexp.MustCompile(wantQuery).MatchString(r.URL.RawQuery) {
			m.t.Errorf("%s was asked with %s", pattern, r.URL.RawQuery)
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		all := items()[(page-1)*mockPage:]
		if len(all) > mockPage && m.cfg.Kind == "gitlab" {
			w.Header().Set("X-Next-Page", fmt.Sprint(page+1))
		} else if len(all) > mockPage {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, m.cfg.URL, r.URL.Path, page+1))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(all[:min(len(all), mockPage)], ","))
	})
}

// write serves a request with a JSON body. accept returns why it is refused, if it is.
func (m *mock) write(pattern string, refusal int, accept func(r *http.Request, fields map[string]string) string) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var fields map[string]string
		_ = json.NewDecoder(r.Body).Decode(&fields)
		if why := accept(r, fields); why != "" {
			http.Error(w, fmt.Sprintf(`{"message": %q}`, why), refusal)
			return
		}
		m.writes++
		fmt.Fprint(w, `{"id": 1}`)
	})
}

func (m *mock) commentRoutes(list, edit, format string) {
	m.list("GET "+list, "", func() (all []string) {
		for _, c := range m.comments {
			all = append(all, fmt.Sprintf(format, c.id, c.author, c.body))
		}
		return all
	})
	m.write("POST "+list, http.StatusUnprocessableEntity, func(_ *http.Request, fields map[string]string) string {
		m.comments = append(m.comments, posted{int64(len(m.comments) + 1), "1", fields["body"]})
		return ""
	})
	m.write(edit, http.StatusUnprocessableEntity, func(r *http.Request, fields map[string]string) string {
		id, _ := strconv.Atoi(r.PathValue("id"))
		m.comments[id-1].body = fields["body"]
		return ""
	})
}

func (m *mock) gitHub() {
	const repo = "/api/v3/repos/acme/infra"
	m.reply("GET /api/v3/user", `{"login": "1[bot]"}`)
	m.reply("GET /api/v3/app", `{"slug": "1"}`)
	m.reply("POST /api/v3/app/installations/5/access_tokens", `{"token": "`+token+`", "expires_at": "2999-01-01T00:00:00Z"}`)
	m.commentRoutes(repo+"/issues/7/comments", "PATCH "+repo+"/issues/comments/{id}", `{"id": %d, "user": {"login": "%s[bot]"}, "body": %q}`)
	m.list("GET "+repo+"/pulls", "base=release%2F1&.*state=open", func() (all []string) {
		for i, from := range []string{`{"id": 1}`, `{"id": 2}`, `null`, `{"id": 1}`} {
			all = append(all, fmt.Sprintf(`{"number": %d, "head": {"sha": "head%[1]d", "repo": %s}, "base": {"repo": {"id": 1}}}`, i+1, from))
		}
		return all
	})
	m.write("POST "+repo+"/statuses/"+sha, http.StatusUnprocessableEntity, func(_ *http.Request, fields map[string]string) string {
		if !regexp.MustCompile(`^(error|failure|pending|success)$`).MatchString(fields["state"]) || !regexp.MustCompile(`^[\x{0}-\x{ffff}]{0,140}$`).MatchString(fields["description"]) {
			return "Validation Failed"
		}
		m.statuses = append(m.statuses, map[string]string{"name": fields["context"], "state": fields["state"], "url": fields["target_url"]})
		return ""
	})
}

func (m *mock) gitLab() {
	const project = "/api/v4/projects/acme%2Fteam%2Finfra"
	m.reply("GET /api/v4/user", `{"id": 1}`)
	m.reply("GET "+project, `{"id": 1}`)
	m.commentRoutes(project+"/merge_requests/7/notes", "PUT "+project+"/merge_requests/7/notes/{id}", `{"id": %d, "author": {"id": %s}, "body": %q}`)
	m.list("GET "+project+"/merge_requests", "state=opened&target_branch=release%2F1", func() (all []string) {
		for i, from := range []string{"1", "2", "null", "1"} {
			all = append(all, fmt.Sprintf(`{"id": 99, "iid": %d, "sha": "head%[1]d", "source_project_id": %s, "target_project_id": 1}`, i+1, from))
		}
		return all
	})
	m.write("POST "+project+"/statuses/"+sha, http.StatusBadRequest, func(_ *http.Request, fields map[string]string) string {
		switch {
		case !regexp.MustCompile(`^(pending|running|success|failed|canceled|skipped)$`).MatchString(fields["state"]):
			return "state does not have a valid value"
		case utf8.RuneCountInString(fields["description"]) > 255 || len(fields["target_url"]) > 255:
			return "is too long (maximum is 255 characters)"
		case fields["state"] == "pending" && len(m.statuses) > 0 && m.statuses[len(m.statuses)-1]["state"] == "pending":
			return "Cannot transition status via :enqueue from :pending"
		}
		m.statuses = append(m.statuses, map[string]string{"name": fields["name"], "state": fields["state"], "url": fields["target_url"]})
		return ""
	})
}
