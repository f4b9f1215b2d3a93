package access

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"driftless/daemon/api"
)

const (
	sessionCookie = "driftless_session"
	sessionLife   = 12 * time.Hour
	// maxSessions is how many one token or person may have. A further one ends their oldest.
	maxSessions = 200
)

type session struct {
	who     identity
	csrf    string
	expires time.Time
}

// sessions live in memory alone, so a restart signs everybody out. Each is kept under its cookie's digest.
type sessions struct {
	mu   sync.Mutex
	open map[digest]session
}

func (s *sessions) start(who identity, now time.Time) (cookie string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[digest]session{}
	}
	maps.DeleteFunc(s.open, func(_ digest, old session) bool { return !now.Before(old.expires) })
	var theirs []digest
	for key, other := range s.open {
		if other.who.token == who.token && other.who.name == who.name {
			theirs = append(theirs, key)
		}
	}
	if len(theirs) >= maxSessions {
		delete(s.open, slices.MinFunc(theirs, func(a, b digest) int { return s.open[a].expires.Compare(s.open[b].expires) }))
	}
	cookie = rand.Text()
	s.open[digestOf(cookie)] = session{who: who, csrf: rand.Text(), expires: now.Add(sessionLife)}
	return cookie
}

func (s *sessions) find(key digest, now time.Time) (session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.open[key]
	return found, ok && now.Before(found.expires)
}

func (s *sessions) end(key digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, key)
}

func sessionKey(r *http.Request) digest { return digestOf(cookieValue(r, sessionCookie)) }

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie with a negative life deletes the cookie.
func (a *Access) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		Secure: r.TLS != nil || strings.HasPrefix(a.cfg().PublicURL, "https:"),
		// Strict would greet a link in a notification with the sign-in page.
		SameSite: http.SameSiteLaxMode,
	})
}

// signIn starts a session, in place of the browser's last, if the identity has any right.
func (a *Access) signIn(w http.ResponseWriter, r *http.Request, who identity) bool {
	if _, known := who.principal(a.cfg()); !known {
		return false
	}
	a.sessions.end(sessionKey(r))
	a.setCookie(w, r, sessionCookie, a.sessions.start(who, time.Now()), sessionLife)
	return true
}

// SignInWithToken starts a session for the token in a form's field "token".
func (a *Access) SignInWithToken(w http.ResponseWriter, r *http.Request) error {
	if a.origins.Check(r) != nil {
		return api.Errorf(api.CodeForbidden, "another site sent this form; sign in here")
	}
	r.Body = http.MaxBytesReader(w, r.Body, MaxForm)
	if !a.signIn(w, r, identity{token: digestOf(strings.TrimSpace(r.PostFormValue("token")))}) {
		return api.Errorf(api.CodeUnauthorized, "no token in the daemon's configuration has that value")
	}
	return nil
}

// SignOut ends the request's session.
func (a *Access) SignOut(w http.ResponseWriter, r *http.Request) {
	a.sessions.end(sessionKey(r))
	a.setCookie(w, r, sessionCookie, "", -time.Second)
}

// Ways says how people can sign in.
type Ways struct{ Token, OIDC bool }

// Ways returns the ways that are configured now.
func (a *Access) Ways() Ways {
	cfg := a.cfg()
	return Ways{Token: len(cfg.Tokens) > 0, OIDC: cfg.OIDC != nil}
}
