package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"
)

const (
	maxRequest = 4 << 20
	// MaxStateFile is the size in bytes of the largest file that Restore takes.
	MaxStateFile = 1 << 30
)

const (
	mediaJSON   = "application/json"
	mediaText   = "text/plain"
	mediaEvents = "text/event-stream"
	mediaFile   = "application/octet-stream"
)

// route is one row of the table.
type route interface {
	describe() spec
	serve(s Service, w http.ResponseWriter, r *http.Request) error
}

// spec is what a route looks like from outside.
type spec struct {
	method, name, summary string
	// consumes and produces are the media types of the bodies.
	consumes, produces string
	// query, body and answer are nil where a route has none, or none with a schema.
	query, body, answer reflect.Type
}

type operation[In, Out any] func(context.Context, Service, In) (Out, error)

// endpoint is a route that answers once. Its arguments are a GET's query or a POST's body.
type endpoint[In, Out any] struct {
	spec
	run operation[In, Out]
}

func get[In, Out any](name, summary string, run operation[In, Out]) endpoint[In, Out] {
	return endpoint[In, Out]{run: run, spec: spec{
		method: http.MethodGet, name: name, summary: summary, produces: mediaJSON,
		query: reflect.TypeFor[In](), answer: reflect.TypeFor[Out](),
	}}
}

func post[In, Out any](name, summary string, run operation[In, Out]) endpoint[In, Out] {
	return endpoint[In, Out]{run: run, spec: spec{
		method: http.MethodPost, name: name, summary: summary, consumes: mediaJSON, produces: mediaJSON,
		body: reflect.TypeFor[In](), answer: reflect.TypeFor[Out](),
	}}
}

func (e endpoint[In, Out]) describe() spec { return e.spec }

func (e endpoint[In, Out]) serve(s Service, w http.ResponseWriter, r *http.Request) error {
	in, err := e.arguments(w, r)
	if err = cmp.Or(err, needStack(in)); err != nil {
		return err
	}
	out, err := e.run(r.Context(), s, in)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, out)
}

func (e endpoint[In, Out]) arguments(w http.ResponseWriter, r *http.Request) (in In, err error) {
	if e.method == http.MethodGet {
		return decodeQuery[In](r.URL.RawQuery)
	}
	// Arguments that were passed over would leave "every stack".
	if r.URL.RawQuery != "" {
		return in, Errorf(CodeInvalid, "%s takes its arguments as JSON in the body, not in the query", e.name)
	}
	if r.ContentLength > maxRequest {
		return in, tooLarge(maxRequest)
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); errors.Is(err, io.EOF) {
		return in, Errorf(CodeInvalid, "the request has no body; send a JSON object, be it {}")
	} else if err != nil {
		return in, badBody(err)
	}
	// Reading to the end also lets the server notice a caller who hangs up.
	if _, err := decoder.Token(); err == nil {
		return in, Errorf(CodeInvalid, "the request's body holds more than one JSON object")
	} else if !errors.Is(err, io.EOF) {
		return in, badBody(err)
	}
	return in, nil
}

func badBody(err error) error {
	if limit, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(limit.Limit)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return Errorf(CodeInvalid, "the argument %q cannot be this %s; %s has its type", wrong.Field, wrong.Value, openAPIPath)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return Errorf(CodeInvalid, "%q is no time like 2006-01-02T15:04:05Z", wrong.Value)
	}
	return Errorf(CodeInvalid, "the request's body: %v", err)
}

func tooLarge(limit int64) error {
	return Errorf(CodeInvalid, "the request's body is over the limit of %d MiB", limit>>20)
}

// upload is a route whose arguments are in the query, because its body is a file.
type upload[In, Out any] struct {
	spec
	run func(context.Context, Service, In, io.Reader) (Out, error)
}

func (u upload[In, Out]) describe() spec {
	u.query, u.answer = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	return u.spec
}

func (u upload[In, Out]) serve(s Service, w http.ResponseWriter, r *http.Request) error {
	in, err := decodeQuery[In](r.URL.RawQuery)
	if err != nil {
		return err
	}
	if r.ContentLength > MaxStateFile {
		return tooLarge(MaxStateFile)
	}
	if err := needStack(in); err != nil {
		return err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // A large file takes its time, if there is a deadline at all.
	out, err := u.run(r.Context(), s, in, http.MaxBytesReader(w, r.Body, MaxStateFile))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(MaxStateFile)
	} else if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, out)
}

func restoreFile(ctx context.Context, s Service, in RestoreRequest, file io.Reader) (out restoredList, err error) {
	out.Restored, err = s.Restore(ctx, in, file)
	return out, err
}
