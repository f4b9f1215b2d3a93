// Package web serves all that people reach over TCP: the pages, signing in, and the guarded API.
package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"driftless/daemon/access"
	"driftless/daemon/api"
)

//go:embed templates static
var files embed.FS

// policy lets a page load nothing from elsewhere, run no inline code, and stand in no frame.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// site is the pages. They reach the daemon through the guard alone, so they can show and do no
// more than the API would.
type site struct {
	svc       api.Service
	access    *access.Access
	templates templates
	pacer     *pacer
}

// Handler is to be mounted at "/". Only the sign-in and the pages' own style and script answer a stranger.
func Handler(svc api.Service, a *access.Access) http.Handler {
	s := &site{svc: access.Guard(svc), access: a, templates: parseTemplates(), pacer: newPacer()}

	pages := http.NewServeMux()
	pages.Handle("GET /{$}", s.page(s.overview))
	pages.Handle("POST /{$}", s.action(s.syncAll, s.overview))
	pages.Handle("GET /stacks/{id...}", s.page(s.stack))
	pages.Handle("POST /stacks/{id...}", s.action(s.steer, s.stack))
	pages.Handle("GET /snapshots/{id...}", s.still(s.snapshots))
	pages.Handle("POST /snapshots/{id...}", s.action(s.takeSnapshot, s.snapshots))
	pages.Handle("GET /graph", s.page(s.graph))
	pages.Handle("GET /sources", s.page(s.sources))
	pages.HandleFunc("GET /changes", s.changes)
	pages.HandleFunc("POST /logout", s.signOut)
	pages.Handle("/", s.page(func(*http.Request) (view, error) {
		return view{}, api.Errorf(api.CodeNotFound, "there is no such page")
	}))

	mux := http.NewServeMux()
	mux.Handle(api.Prefix, a.Require(api.Handler(s.svc)))
	mux.HandleFunc("GET /static/{name}", serveStatic)
	mux.HandleFunc("GET /login", s.signInPage)
	mux.HandleFunc("POST /login", s.signInWithToken)
	mux.HandleFunc("GET "+access.LinkPath, s.signInWithLink)
	mux.HandleFunc("GET /login/oidc", s.startOIDC)
	mux.HandleFunc("GET "+access.CallbackPath, s.finishOIDC)
	mux.Handle("/", a.RequireOr(pages, s.refuse))
	return harden(mux)
}

// bodyPatience is how long a request's body may take, so that a stranger cannot hold connections open.
const bodyPatience = 30 * time.Second

func harden(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 { // With no body, the deadline would end the request itself.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience)) // Every real connection has deadlines.
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		// With no-referrer, browsers would hide the Origin of our own forms too.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := "static/" + r.PathValue("name")
	content, err := fs.ReadFile(files, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// A browser asks each time, so that a new release never meets an old script.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	http.ServeFileFS(w, r, files, name)
}
