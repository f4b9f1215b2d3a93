// Package webhook answers forges' push webhooks. A hook only says "fetch now": its body is hashed
// as it arrives, and is never kept or parsed.
package webhook

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// maxBody is the most that GitHub sends.
	maxBody = 25 << 20
	// readTimeout frees the connection of a sender that stalls. Every forge has given up by then.
	readTimeout = 30 * time.Second
)

// Handler serves "POST /hooks/{source}". lookup gives a source's webhook secret, and fetch, which
// must not block, is called for each proven hook but a ping.
func Handler(lookup func(source string) (secret string, ok bool), fetch func(source string)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		source := r.PathValue("source")
		secret, known := lookup(source)
		if !known {
			secret = ""
		}
		proven, err := prove(w, r, secret)
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case tooLarge:
			http.Error(w, fmt.Sprintf("the body is over the limit of %d MiB", maxBody>>20), http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "the body could not be read", http.StatusBadRequest)
		case !proven: // One answer for every cause, so that it does not tell which sources exist.
			http.Error(w, "not proven: check the source's name in the URL, and that this hook's secret is its webhook_secret", http.StatusUnauthorized)
		case isPing(r.Header):
			fmt.Fprintln(w, "pong")
		default:
			fetch(source)
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprintln(w, "fetching")
		}
	})
}

func prove(w http.ResponseWriter, r *http.Request, secret string) (bool, error) {
	if r.ContentLength > maxBody {
		return false, &http.MaxBytesError{Limit: maxBody}
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // Failing that, the server's own applies.
	proofs := offered(r, secret, time.Now())
	bodies := make([]io.Writer, len(proofs))
	for i, proof := range proofs {
		bodies[i] = proof.body
	}
	if _, err := io.Copy(io.MultiWriter(bodies...), http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return false, err
	}
	for _, proof := range proofs {
		// Anyone can sign with an empty key.
		if proof.holds() && secret != "" {
			return true, nil
		}
	}
	return false, nil
}

func isPing(header http.Header) bool {
	return header.Get("X-GitHub-Event") == "ping" || header.Get("X-Event-Key") == "diagnostics:ping"
}
