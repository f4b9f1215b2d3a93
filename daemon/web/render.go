package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"driftless/daemon/access"
	"driftless/daemon/api"
	"driftless/internal/stack"
)

// view is a page that is ready for its template.
type view struct {
	// Name is the template's, and Title the browser tab's.
	Name, Title string
	// Watch is the one stack whose changes refresh the page, or empty for all.
	Watch stack.ID
	// Still marks a page that no change refreshes.
	Still bool
	// Refusal says why the action that led here was not carried out.
	Refusal string
	User    access.Principal
	// Data is the page's own struct.
	Data any
}

// loader gathers what a page shows.
type loader func(*http.Request) (view, error)

// refreshHeader marks the request of an open page that has been told that it is stale.
const refreshHeader = "Driftless-Refresh"

func (s *site) page(load loader) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(refreshHeader) == "" {
			s.draw(r, load, nil).send(w)
		} else {
			s.refresh(r, load).send(w)
		}
	})
}

// still is a page that may wait for a bucket, and so never takes the turn that all refreshes share.
func (s *site) still(load loader) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.draw(r, load, nil).send(w) })
}

// refresh draws a page for all who have the same rights. So it has no user's name or secret, and no
// refusal, which may name one.
func (s *site) refresh(r *http.Request, load loader) rendered {
	same := fmt.Sprintf("%q %q %q", r.URL.RequestURI(), r.Header.Get(seenHeader), access.From(r.Context()).Grants)
	return s.pacer.share(same, func() rendered {
		v, err := load(r.WithContext(context.WithoutCancel(r.Context())))
		if err != nil {
			return rendered{status: api.AsError(err).Code.HTTPStatus()}
		}
		return s.render(http.StatusOK, v)
	})
}

// action carries out a form, and leads back to its page: afresh if that worked, so that reloading
// repeats nothing, and else with the refusal on top.
func (s *site) action(do func(*http.Request) error, load loader) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, access.MaxForm)
		if err := do(r); err != nil {
			s.draw(r, load, err).send(w)
			return
		}
		http.Redirect(w, r, localPath(r.URL.EscapedPath()), http.StatusSeeOther)
	})
}

// rendered is a whole answer, so that a slow reader holds nothing up and a failure shows no half page.
type rendered struct {
	status int
	html   []byte
}

func (s *site) draw(r *http.Request, load loader, refusal error) rendered {
	v, err := load(r)
	if err != nil {
		v, refusal = errorView(err), err
	}
	status := http.StatusOK
	if refusal != nil {
		status, v.Refusal = api.AsError(refusal).Code.HTTPStatus(), refusal.Error()
	}
	v.User = access.From(r.Context())
	return s.render(status, v)
}

func (s *site) render(status int, v view) rendered {
	var html bytes.Buffer
	if err := s.templates[v.Name].Execute(&html, v); err != nil {
		return rendered{status: http.StatusInternalServerError, html: []byte("This page could not be drawn.")}
	}
	return rendered{status: status, html: html.Bytes()}
}

func errorView(err error) view {
	return view{Name: "error", Title: http.StatusText(api.AsError(err).Code.HTTPStatus()), Still: true}
}

func (page rendered) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(page.status)
	_, _ = w.Write(page.html) // A reader who has gone can be told nothing.
}
