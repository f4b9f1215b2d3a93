package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
)

func TestSigningInAndOut(t *testing.T) {
	s := newSite(t, apitest.Estate())
	v := s.stranger()
	v.get(heldPage+"?run=1").expect(t, http.StatusUnauthorized, "Sign in", "next=%2fstacks%2finfra%2fprod%2fdb%3frun%3d1")
	v.post("/login", url.Values{"token": {"canary-wrong"}}).expect(t, http.StatusUnauthorized, "no token", "!canary")
	v.post("/login", nil).expect(t, http.StatusUnauthorized)
	v.post("/login?next="+heldPage, url.Values{"token": {" " + secretOf("viewer") + "\r\n"}}).expect(t, http.StatusOK, "aws_db_instance", "!secret-of")
	v.get(api.Prefix+"status").expect(t, http.StatusOK, "infra/prod/db")

	home, _ := url.Parse(s.url)
	kept := v.http.Jar.Cookies(home)
	v.post("/logout", nil).expect(t, http.StatusOK, "Sign in")
	v.http.Jar.SetCookies(home, kept)
	v.get("/").expect(t, http.StatusUnauthorized)
}

func TestTheCookieIsKeptFromScriptsAndFromPlainHTTP(t *testing.T) {
	s := newSite(t, apitest.Estate())
	s.reconfigure(func(cfg *config.Config) { cfg.PublicURL = "https://driftless.example.com" })
	v := s.stranger()
	v.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	cookie := v.post("/login", url.Values{"token": {secretOf("admin")}}).header.Get("Set-Cookie")
	for _, want := range []string{"HttpOnly", "Secure", "SameSite=Lax"} {
		if !strings.Contains(cookie, want) {
			t.Errorf("no %s in %q", want, cookie)
		}
	}
	for _, next := range []string{"https://example.com", "//example.com", `/\example.com`, `/./\example.com`, "/\t/example.com", "example.com"} {
		if got := v.post("/login?next="+url.QueryEscape(next), url.Values{"token": {secretOf("admin")}}).header.Get("Location"); got != "/" {
			t.Errorf("next=%q leads to %q", next, got)
		}
	}
}

func TestAChangeNeedsTheSessionsSecretAndOrigin(t *testing.T) {
	s := newSite(t, apitest.Estate())
	v, other := s.signedIn("admin"), s.signedIn("admin")
	const form, reject = "do=reject&plan=7c1e9a42", `{"stack": "infra/prod/db"}`
	for _, refused := range []answer{
		v.send("POST", heldPage, form),
		v.send("POST", heldPage, form+"&csrf="+other.csrf),
		v.send("POST", heldPage+"?csrf="+v.csrf, form),
		v.send("POST", heldPage, form+"&csrf="+v.csrf, "Sec-Fetch-Site: same-site"),
		v.send("POST", heldPage, form+"&csrf="+v.csrf, "Origin: https://example.com"),
		v.send("POST", api.Prefix+"reject", reject, "Content-Type: text/plain"),
		v.send("POST", "/logout", ""),
		s.stranger().post("/login", url.Values{"token": {secretOf("admin")}}, "Sec-Fetch-Site: cross-site"),
	} {
		refused.expect(t, http.StatusForbidden)
	}
	v.get(heldPage + "?" + form)
	if calls := s.svc.Calls("Reject"); len(calls) > 0 {
		t.Errorf("the plan was rejected: %v", calls)
	}
	v.send("POST", api.Prefix+"reject", reject, access.CSRFHeader+": "+v.csrf).expect(t, http.StatusOK)
}

func TestASessionFollowsItsToken(t *testing.T) {
	s := newSite(t, apitest.Estate())
	edit := func(name string, change func(*config.Token)) {
		s.reconfigure(func(cfg *config.Config) {
			cfg.Tokens = slices.Clone(cfg.Tokens)
			change(&cfg.Tokens[slices.IndexFunc(cfg.Tokens, func(token config.Token) bool { return token.Name == name })])
		})
	}
	demoted, rotated, removed := s.signedIn("admin"), s.signedIn("approver"), s.signedIn("viewer")
	edit("admin", func(token *config.Token) { token.Role = config.Viewer })
	edit("approver", func(token *config.Token) { token.Value = "another" })
	demoted.post(heldPage, url.Values{"do": {"sync"}}).expect(t, http.StatusForbidden)
	rotated.post(heldPage, url.Values{"do": {"sync"}}).expect(t, http.StatusUnauthorized, "nothing was done")

	s.reconfigure(func(cfg *config.Config) { cfg.Tokens = nil })
	removed.get("/").expect(t, http.StatusUnauthorized, "Nobody can sign in")
	s.reconfigure(func(cfg *config.Config) { cfg.Tokens = everyToken() })
	removed.get("/").expect(t, http.StatusUnauthorized)
}

func TestALinkSignsInWithoutShowingTheToken(t *testing.T) {
	s := newSite(t, apitest.Estate())
	link := access.SignInLink("", config.Token{Value: secretOf("viewer-prod")})
	if strings.Contains(link, "secret") {
		t.Errorf("the token is in %s", link)
	}
	s.stranger().get(link).expect(t, http.StatusOK, "viewer-prod", "infra/prod/db")
	for _, bad := range []string{link[:len(link)-1], strings.Replace(link, "=", "=9", 1), access.LinkPath, access.SignInLink("", config.Token{})} {
		s.stranger().get(bad).expect(t, http.StatusUnauthorized, "!infra/prod/db")
	}
}
