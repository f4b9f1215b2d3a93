package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// httpState is a server for the engines' http backend, with locks, that can be made to misbehave.
type httpState struct {
	url string

	mu sync.Mutex
	httpStateContent
}

type httpStateContent struct {
	state, lock            string
	down, hidden, readOnly bool
	// beforeWrite may hold a write up.
	beforeWrite func()
}

func newHTTPState(t *testing.T) *httpState {
	s := &httpState{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL + "/state"
	return s
}

// block is the backend, for a manifest or a terraform block.
func (s *httpState) block() string {
	return fmt.Sprintf("backend \"http\" {\naddress = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q\nretry_max = 0\n}\n", s.url)
}

// with reads or changes the server.
func (s *httpState) with(use func(*httpStateContent)) httpStateContent {
	s.mu.Lock()
	defer s.mu.Unlock()
	if use != nil {
		use(&s.httpStateContent)
	}
	return s.httpStateContent
}

func (s *httpState) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if hold := s.with(nil).beforeWrite; hold != nil && r.Method == http.MethodPost {
		hold()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil || s.down || s.readOnly && r.Method == http.MethodPost:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == "LOCK" && s.lock != "":
		w.WriteHeader(http.StatusLocked)
		fmt.Fprint(w, s.lock)
	case r.Method == "LOCK":
		s.lock = string(body)
	case r.Method == "UNLOCK":
		s.lock = ""
	case r.Method == http.MethodPost:
		s.state = string(body)
	case s.state == "" || s.hidden:
		w.WriteHeader(http.StatusNotFound)
	default:
		fmt.Fprint(w, s.state)
	}
}
