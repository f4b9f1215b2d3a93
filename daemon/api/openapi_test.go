package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/rig"
)

type content struct {
	Content map[string]struct{ Schema *jsonschema.Schema }
}

type parameter struct{ Name string }

type operation struct {
	Parameters  []parameter
	RequestBody content
	Responses   map[string]content
}

// exchange is one request that the client made, and the handler's answer.
type exchange struct {
	request        *http.Request
	sent, answered bytes.Buffer
	mediaType      string
}

type teeWriter struct {
	http.ResponseWriter
	copy io.Writer
}

func (w teeWriter) Write(p []byte) (int, error) {
	return io.MultiWriter(w.copy, w.ResponseWriter).Write(p)
}
func (w teeWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// traffic makes every use of the API, with a full script and with a bare one whose lists are nil.
func traffic(t *testing.T) (all []*exchange) {
	full := apitest.Estate()
	bare := apitest.Script{Status: api.Status{Stacks: []api.Stack{{ID: apitest.Held}}}, Plans: full.Plans}
	var mu sync.Mutex
	for _, script := range []apitest.Script{full, bare} {
		handler := api.Handler(apitest.New(script))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			e := &exchange{request: r}
			observed := r.Clone(r.Context())
			observed.Body = io.NopCloser(io.TeeReader(r.Body, &e.sent))
			handler.ServeHTTP(teeWriter{w, &e.answered}, observed)
			e.mediaType, _, _ = strings.Cut(w.Header().Get("Content-Type"), ";")
			mu.Lock()
			defer mu.Unlock()
			all = append(all, e)
		}))
		client, err := api.Connect(server.URL, "")
		rig.Check(t, err)
		for _, use := range apitest.Uses() {
			_, err := use.Call(t.Context(), client, apitest.Held)
			rig.Check(t, err)
		}
		server.Close()
	}
	return all
}

func TestOpenAPIDescribesWhatIsServed(t *testing.T) {
	recorder := httptest.NewRecorder()
	api.Handler(nil).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, api.Prefix+"openapi.json", nil))
	var document struct {
		Paths map[string]map[string]operation
	}
	rig.Check(t, json.Unmarshal(recorder.Body.Bytes(), &document))

	served := map[string]bool{}
	for _, e := range traffic(t) {
		path := e.request.URL.Path
		served[path] = true
		op, described := document.Paths[path][strings.ToLower(e.request.Method)]
		if !described {
			t.Fatalf("%s %s is not described", e.request.Method, path)
		}
		for name := range e.request.URL.Query() {
			if !slices.Contains(op.Parameters, parameter{name}) {
				t.Errorf("%s: parameter %s is not described", path, name)
			}
		}
		if mediaType := e.request.Header.Get("Content-Type"); mediaType != "" {
			conforms(t, path+" request", op.RequestBody, mediaType, e.sent.Bytes())
		}
		conforms(t, path+" answer", op.Responses["200"], e.mediaType, e.answered.Bytes())
	}
	for path := range document.Paths {
		if !served[path] {
			t.Errorf("%s is described, but no method of the client reaches it", path)
		}
	}
}

func conforms(t *testing.T, what string, described content, mediaType string, body []byte) {
	t.Helper()
	media, found := described.Content[mediaType]
	if !found || (mediaType == "application/json" && media.Schema == nil) {
		t.Errorf("%s: %s is not described", what, mediaType)
	}
	if media.Schema == nil {
		return
	}
	schema, err := media.Schema.Resolve(nil)
	rig.Check(t, err)
	var value any
	rig.Check(t, json.Unmarshal(body, &value))
	if err := schema.Validate(value); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}
