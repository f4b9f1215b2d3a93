package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"driftless/internal/line"
	"driftless/internal/redact"
	"driftless/sources/gitrepo"
)

const (
	requestTimeout = time.Minute
	maxResponse    = 32 << 20
	// A limit that names no end is waited out for a minute, as GitHub asks.
	defaultWait = time.Minute
	maxWait     = time.Hour
)

// gate holds calls to the forge's rate limits. It learns them as the transport of the forge's client.
type gate struct {
	next    http.RoundTripper
	writes  *rate.Limiter
	secrets redact.Redactor

	mu    sync.Mutex
	opens time.Time
}

func newGate(cfg Config) (*gate, error) {
	proxy, err := gitrepo.ParseProxy(cfg.Proxy)
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	transport, err := gitrepo.HTTPTransport(cfg.CA, proxy)
	if err != nil {
		return nil, err
	}
	g := &gate{next: transport, writes: rate.NewLimiter(10, 50)}
	if cfg.Kind == "github" { // It allows 80 writes a minute.
		g.writes = rate.NewLimiter(1, 15)
	}
	g.secrets.Add(cfg.Token)
	return g, nil
}

// newClient follows no redirect that would take the token to another host, or turn a write into a read.
func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if first := via[0]; len(via) > 5 || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method {
			return errors.New("the forge redirects elsewhere; set url and repository in the forge block to the new place")
		}
		return nil
	}}
}

// answer is what the transport tells the call about its last response, in terms common to all clients.
type answer struct {
	code    int
	limited bool
}

type answerKey struct{}

// RoundTrip implements http.RoundTripper.
func (g *gate) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	wait, limited := limitOf(response, time.Now())
	if limited {
		g.closeFor(wait)
	}
	if last, ok := request.Context().Value(answerKey{}).(*answer); ok {
		*last = answer{code: response.StatusCode, limited: limited}
	}
	return response, nil
}

// limitOf says whether, and for how long, a response asks for no more requests.
func limitOf(response *http.Response, now time.Time) (time.Duration, bool) {
	header := func(name string) string { // GitHub prefixes its names, and GitLab does not.
		return cmp.Or(response.Header.Get("X-RateLimit-"+name), response.Header.Get("RateLimit-"+name))
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil && response.StatusCode >= http.StatusBadRequest {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header("Reset"), 10, 64); err == nil && header("Remaining") == "0" {
		return time.Unix(reset, 0).Sub(now) + time.Second, true
	}
	return defaultWait, response.StatusCode == http.StatusTooManyRequests
}

func (g *gate) closeFor(wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if opens := time.Now().Add(min(wait, maxWait)); opens.After(g.opens) {
		g.opens = opens
	}
}

func (g *gate) closedFor() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.opens)
}

func (g *gate) write(ctx context.Context, what string, call func(context.Context) error) error {
	if err := g.writes.Wait(ctx); err != nil {
		return err
	}
	return g.read(ctx, what, call)
}

func (g *gate) read(ctx context.Context, what string, call func(context.Context) error) error {
	for wait := g.closedFor(); wait > 0; wait = g.closedFor() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
	var last answer
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, answerKey{}, &last), requestTimeout)
	defer cancel()
	err := call(ctx)
	if err == nil {
		return nil
	}
	if !last.limited && secondaryLimit(err) {
		last.limited = true
		g.closeFor(defaultWait)
	}
	atFault := slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, last.code)
	return &callError{
		what: line.Fit(what, 300), cause: line.Fit(g.secrets.Text(err.Error()), 500), answer: last,
		refused: atFault && !last.limited || errors.Is(err, errNoBranch),
	}
}

var errNoBranch = errors.New("the forge takes no status for a commit that is on no branch")

type callError struct {
	what, cause string
	refused     bool
	answer
}

func (e *callError) Error() string {
	advice := ""
	switch {
	case e.limited:
		advice = "; waiting for the forge's rate limit"
	case e.code == http.StatusUnauthorized, e.code == http.StatusForbidden, e.code == http.StatusNotFound:
		advice = "; check the forge block's repository, and that its token is valid and may write there"
	}
	return e.what + ": " + e.cause + advice
}

// Refused reports whether the forge found fault with the request itself, so that sending it again cannot help.
func Refused(err error) bool {
	failed, ok := errors.AsType[*callError](err)
	return ok && failed.refused
}
