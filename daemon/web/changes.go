package web

import (
	"context"
	"io"
	"net/http"
	"time"

	"driftless/daemon/api"
	"driftless/internal/stack"
	"driftless/internal/wake"
)

// An open page is told that it is stale at most and at least this often. Times such as "3m ago" age
// without any change, and a proxy would close a stream that stayed quiet.
const (
	soonestNotice = time.Second
	latestNotice  = 30 * time.Second
)

// changes tells an open page when to ask for itself again: after a change to the stack in the query, or to anything.
func (s *site) changes(w http.ResponseWriter, r *http.Request) {
	ctx, out := r.Context(), api.NewStream(w, "text/event-stream")
	for ctx.Err() == nil {
		began := time.Now()
		if !s.notice(ctx, out, stack.ID(r.URL.Query().Get("stack"))) {
			return
		}
		wake.Sleep(ctx, soonestNotice-time.Since(began)) // Meanwhile nothing is watched, so a busy daemon pays nothing.
	}
}

// notice says that the page is stale once no further change can be missed, and waits for the next.
func (s *site) notice(ctx context.Context, out io.Writer, only stack.ID) (again bool) {
	ctx, stale := context.WithTimeout(ctx, latestNotice)
	defer stale()
	// A watch that fails ends the stream, and the page then says that it is offline.
	_ = s.svc.Watch(ctx, func(event api.Event) (err error) {
		if event.Kind == api.EventReady {
			_, err = io.WriteString(out, "data: stale\n\n")
		} else if only == "" || event.Stack != nil && event.Stack.ID == only {
			stale()
		}
		return err
	})
	return ctx.Err() != nil
}
