package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"
)

const (
	// errorTrailer carries the Error of a stream whose status has already been sent.
	errorTrailer = "Driftless-Error"
	// longestTrailer keeps a message, escaped, within the 4 KiB that Go's client reads of a trailer.
	longestTrailer = 650
	// stallLimit is how long a reader may take no bytes before it is dropped, so that it cannot
	// hold up whoever writes.
	stallLimit = 30 * time.Second
	// heartbeat keeps proxies from closing a quiet stream of events.
	heartbeat = 20 * time.Second
)

// stream is a route that answers bit by bit. Its arguments are in the query.
type stream[In any] struct {
	spec
	run func(Service, In, *Stream, *http.Request) error
}

func (s stream[In]) describe() spec {
	s.query = reflect.TypeFor[In]()
	return s.spec
}

func (s stream[In]) serve(svc Service, w http.ResponseWriter, r *http.Request) error {
	in, err := decodeQuery[In](r.URL.RawQuery)
	if err = cmp.Or(err, needStack(in)); err != nil {
		return err
	}
	out := NewStream(w, s.produces)
	err = s.run(svc, in, out, r)
	if err == nil || !out.started {
		return err
	}
	refusal := AsError(err)
	refusal.Message = refusal.Message[:min(len(refusal.Message), longestTrailer)]
	encoded, _ := json.Marshal(refusal) // Two strings always marshal.
	w.Header().Set(http.TrailerPrefix+errorTrailer, string(encoded))
	return nil
}

// Stream is an answer whose every write reaches the reader at once. It is safe for concurrent use.
type Stream struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	started bool
}

// NewStream sends nothing yet, so that a refusal can still have its status.
func NewStream(w http.ResponseWriter, mediaType string) *Stream {
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no")
	return &Stream{w: w}
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	control := http.NewResponseController(s.w)
	// A writer that has no deadlines just goes without.
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	n, err := s.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, control.Flush()
}

// Event sends a value as one server-sent event.
func (s *Stream) Event(value any) error {
	data, err := Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s, "data: %s\n\n", data)
	return err
}

// keepAlive sends a comment now and then. Call stop before the handler returns.
func (s *Stream) keepAlive() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(heartbeat); ; {
			select {
			case <-tick:
				fmt.Fprint(s, ":\n\n")
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		beating.Wait()
	}
}

func serveLogs(s Service, q LogsQuery, out *Stream, r *http.Request) error {
	return s.Logs(r.Context(), q, out)
}

func serveEvents(s Service, _ nothing, out *Stream, r *http.Request) error {
	defer out.keepAlive()()
	return s.Watch(r.Context(), func(event Event) error { return out.Event(event) })
}

// execEnd is the body of an exec request, sent once the caller's command has ended.
type execEnd struct {
	Error string `json:"error"`
}

// serveExec sends the Command, and holds the stack until the request's body ends: the caller is
// done then, or gone.
func serveExec(s Service, in oneStack, out *Stream, r *http.Request) error {
	control := http.NewResponseController(out.w)
	if err := errors.Join(control.EnableFullDuplex(), control.SetReadDeadline(time.Time{})); err != nil {
		return err
	}
	if r.ProtoMajor == 1 {
		out.w.Header().Set("Connection", "close") // A refusal leaves the body half read.
	}
	body := http.MaxBytesReader(nil, r.Body, maxRequest)
	caller, ended := context.WithCancel(r.Context())
	defer ended()
	result := make(chan error, 1)
	go func() {
		defer ended()
		result <- readExecEnd(json.NewDecoder(body))
	}()

	// A caller who leaves ends the wait for the stack, but not the snapshot after their command.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	detach := context.AfterFunc(caller, cancel)
	return s.Exec(ctx, in.Stack, func(command Command) error {
		detach()
		line, err := Marshal(command)
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
		return <-result
	})
}

func readExecEnd(body *json.Decoder) error {
	var end execEnd
	if body.Decode(&end) != nil {
		return errors.New("the caller went away before its command ended")
	}
	if end.Error != "" {
		return errors.New(end.Error)
	}
	return nil
}
