package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
)

// Handler serves svc under Prefix. It asks nobody who they are: see Local and package access.
func Handler(svc Service) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if err := serve(w, r); err != nil {
				WriteError(w, err)
			}
		})
	}
	for _, route := range routes() {
		spec := route.describe()
		handle(spec.method+" "+Prefix+spec.name, func(w http.ResponseWriter, r *http.Request) error {
			return route.serve(svc, w, r)
		})
		handle(Prefix+spec.name, func(_ http.ResponseWriter, r *http.Request) error {
			return Errorf(CodeNotFound, "no operation %s %s; use %s", r.Method, r.URL.EscapedPath(), spec.method)
		})
	}
	description := sync.OnceValues(OpenAPI)
	handle("GET "+openAPIPath, func(w http.ResponseWriter, _ *http.Request) error {
		document, err := description()
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, document)
	})
	handle("/", func(_ http.ResponseWriter, r *http.Request) error {
		return Errorf(CodeNotFound, "no operation %s %s; see %s", r.Method, r.URL.EscapedPath(), openAPIPath)
	})
	return mux
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	body, err := Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaJSON)
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // A caller who has gone can be told nothing.
	return nil
}

// WriteError answers a request with an Error.
func WriteError(w http.ResponseWriter, err error) {
	refusal := AsError(err)
	_ = writeJSON(w, refusal.Code.HTTPStatus(), refusal) // Two strings always marshal.
}

// AsError returns err's whole message, under the code of the Error that it wraps, if any.
func AsError(err error) *Error {
	code := CodeInternal
	if refusal, ok := errors.AsType[*Error](err); ok {
		code = refusal.Code
	} else if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		code = CodeUnavailable
	}
	return &Error{Code: code, Message: err.Error()}
}

// HTTPStatus is the status of an answer that carries the code.
func (c Code) HTTPStatus() int {
	switch c {
	case CodeInvalid:
		return http.StatusBadRequest
	case CodeUnauthorized:
		return http.StatusUnauthorized
	case CodeForbidden:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeConflict:
		return http.StatusConflict
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
