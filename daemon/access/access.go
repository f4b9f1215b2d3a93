// Package access decides who is calling over TCP, and what they may do.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"reflect"
	"strings"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/config"
)

const (
	// CSRFHeader is where a script sends Principal.CSRF back. A form uses csrfField.
	CSRFHeader = "X-CSRF-Token"
	csrfField  = "csrf"

	// MaxForm is the size in bytes of the largest form.
	MaxForm = 64 << 10
	// recheck is how soon a request that streams or waits ends, once its caller's rights have changed.
	recheck = time.Second
)

// Access knows tokens, the OIDC provider and browsers' sessions. It keeps no rights: those are
// read from the present configuration at each request.
type Access struct {
	cfg      func() *config.Config
	origins  *http.CrossOriginProtection
	sessions sessions
	provider providerCache
}

// New returns an Access with no sessions.
func New(cfg func() *config.Config) *Access {
	return &Access{cfg: cfg, origins: http.NewCrossOriginProtection()}
}

// Require lets through requests that have a bearer token or a session, with the Principal and the
// actor in their context, and answers the rest with the API's refusal.
func (a *Access) Require(next http.Handler) http.Handler {
	return a.RequireOr(next, func(w http.ResponseWriter, _ *http.Request, err error) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="driftless"`)
		api.WriteError(w, err)
	})
}

// RequireOr is Require with another way to refuse.
func (a *Access) RequireOr(next http.Handler, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		identify := a.identifier(r)
		principal, known := identify()
		if !known {
			refuse(w, r, api.Errorf(api.CodeUnauthorized, "no valid token or session: sign in, or set $DRIFTLESS_TOKEN to the value of one of the daemon's token blocks"))
			return
		}
		if err := a.checkForgery(w, r, principal); err != nil {
			refuse(w, r, err)
			return
		}
		ctx, end := context.WithCancel(api.WithActor(withPrincipal(r.Context(), principal), principal.Name))
		defer end()
		go endOnChange(ctx, end, principal, identify)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// identifier returns the way to learn, now and again later, whom a request's credentials stand for.
func (a *Access) identifier(r *http.Request) func() (Principal, bool) {
	// Other schemes are left alone: a proxy in front may use them for a sign-in of its own.
	if scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		who := identity{token: digestOf(strings.TrimSpace(value))}
		return func() (Principal, bool) { return who.principal(a.cfg()) }
	}
	key := sessionKey(r)
	return func() (Principal, bool) {
		s, found := a.sessions.find(key, time.Now())
		if !found {
			return Principal{}, false
		}
		principal, known := s.who.principal(a.cfg())
		if !known { // For good: putting a token back does not revive what was opened with it.
			a.sessions.end(key)
		}
		principal.CSRF = s.csrf
		return principal, known
	}
}

func endOnChange(ctx context.Context, end func(), was Principal, identify func() (Principal, bool)) {
	for tick := time.Tick(recheck); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if is, known := identify(); !known || !reflect.DeepEqual(is, was) {
				end()
			}
		}
	}
}

// checkForgery refuses a change that another site could have made a signed-in browser ask for.
func (a *Access) checkForgery(w http.ResponseWriter, r *http.Request, principal Principal) error {
	if principal.CSRF == "" || r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	sent := r.Header.Get(CSRFHeader)
	if sent == "" {
		r.Body = http.MaxBytesReader(w, r.Body, MaxForm)
		sent = r.PostFormValue(csrfField)
	}
	if a.origins.Check(r) != nil || !digestOf(sent).equals(digestOf(principal.CSRF)) {
		return api.Errorf(api.CodeForbidden, "this request did not come from a page of this session; reload the page and try again")
	}
	return nil
}

// digest stands for a secret, so that comparing it tells nothing of its length or content.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (d digest) equals(other digest) bool { return subtle.ConstantTimeCompare(d[:], other[:]) == 1 }
