package web

import (
	"net/http"
	"net/url"
	"strings"

	"driftless/daemon/access"
	"driftless/daemon/api"
)

type loginPage struct {
	access.Ways
	// Next is where the person was going.
	Next string
}

func (s *site) login(next string) loader {
	return func(*http.Request) (view, error) {
		return view{Name: "login", Title: "Sign in", Still: true, Data: loginPage{s.access.Ways(), localPath(next)}}, nil
	}
}

// localPath is the target if that is on this site, and else the overview. Browsers read a
// backslash as a slash.
func localPath(target string) string {
	if _, err := url.Parse(target); err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.Contains(target, `\`) {
		return "/"
	}
	return target
}

// refuse answers a stranger with the sign-in, in the place of the page that they asked for.
func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if api.AsError(err).Code != api.CodeUnauthorized {
		s.draw(r, func(*http.Request) (view, error) { return view{}, err }, nil).send(w)
		return
	}
	next, refusal := r.URL.RequestURI(), error(nil)
	if r.Method == http.MethodPost {
		refusal = api.Errorf(api.CodeUnauthorized, "your session has ended, so nothing was done")
	}
	if r.URL.Path == "/logout" {
		next, refusal = "/", nil
	}
	page := s.draw(r, s.login(next), refusal)
	page.status = http.StatusUnauthorized
	page.send(w)
}

func (s *site) signInPage(w http.ResponseWriter, r *http.Request) {
	s.draw(r, s.login(r.URL.Query().Get("next")), nil).send(w)
}

// arrive ends an attempt to sign in.
func (s *site) arrive(w http.ResponseWriter, r *http.Request, next string, err error) {
	if err != nil {
		s.draw(r, s.login(next), err).send(w)
		return
	}
	http.Redirect(w, r, localPath(next), http.StatusSeeOther)
}

func (s *site) signInWithToken(w http.ResponseWriter, r *http.Request) {
	s.arrive(w, r, r.URL.Query().Get("next"), s.access.SignInWithToken(w, r))
}

func (s *site) signInWithLink(w http.ResponseWriter, r *http.Request) {
	s.arrive(w, r, "/", s.access.SignInWithLink(w, r))
}

func (s *site) startOIDC(w http.ResponseWriter, r *http.Request) {
	next := localPath(r.URL.Query().Get("next"))
	if err := s.access.StartOIDC(w, r, next); err != nil {
		s.arrive(w, r, next, err)
	}
}

func (s *site) finishOIDC(w http.ResponseWriter, r *http.Request) {
	next, err := s.access.FinishOIDC(w, r)
	s.arrive(w, r, next, err)
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	s.access.SignOut(w, r)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
