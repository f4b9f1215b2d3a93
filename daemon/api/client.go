package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"driftless/internal/redact"
)

// Client is a Service that asks a daemon. It sets no time limit: an apply takes as long as it takes.
type Client struct {
	http *http.Client
	// base is the URL up to Prefix, and where is the daemon's name in an error.
	base, where string
	token       string
}

var _ Service = (*Client)(nil)

// Dial returns a client of the daemon behind a socket. It connects when it is first used.
func Dial(socket string) *Client {
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, socket) },
		DisableKeepAlives: true, // Connecting costs nothing here, and so there is nothing to close.
	}
	return &Client{http: &http.Client{Transport: transport}, base: "http://driftless", where: socket}
}

// Connect returns a client of the daemon at an http or https URL.
func Connect(server, token string) (*Client, error) {
	parsed, err := url.Parse(server)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return nil, Errorf(CodeInvalid, "server %q is not a URL like https://driftless.example.com", redact.URLs(server))
	}
	base := strings.TrimRight(parsed.String(), "/")
	client := &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
			TLSHandshakeTimeout: 15 * time.Second,
			IdleConnTimeout:     30 * time.Second,
		},
		// A redirect would turn a POST into a GET, and take the token along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{http: client, base: base, where: base, token: strings.TrimSpace(token)}, nil
}

// ask calls the endpoint through a client.
func (e endpoint[In, Out]) ask(ctx context.Context, c *Client, in In) (out Out, err error) {
	if e.method == http.MethodGet {
		return askJSON[Out](ctx, c, e.spec, encodeQuery(in), nil)
	}
	body, err := Marshal(in)
	if err != nil {
		return out, err
	}
	return askJSON[Out](ctx, c, e.spec, "", bytes.NewReader(body))
}

func askJSON[Out any](ctx context.Context, c *Client, route spec, query string, body io.Reader) (out Out, err error) {
	answer, err := c.open(ctx, route, query, body)
	if err != nil {
		return out, err
	}
	defer answer.Body.Close()
	if err := unmarshal(answer.Body, &out); err != nil {
		return out, c.lost(ctx, err)
	}
	return out, nil
}

// open sends a request, and returns the answer unless that is a refusal.
func (c *Client) open(ctx context.Context, route spec, query string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, route.method, c.base+Prefix+route.name, body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query
	if body != nil {
		request.Header.Set("Content-Type", route.consumes)
		// To keep a connection, a server reads the whole body before it refuses, and this one may never end.
		request.Close = request.ContentLength == 0
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	answer, err := c.http.Do(request)
	if err != nil {
		return nil, c.lost(ctx, err)
	}
	if answer.StatusCode == http.StatusOK {
		return answer, nil
	}
	defer answer.Body.Close()
	var refusal Error
	if json.NewDecoder(io.LimitReader(answer.Body, maxRequest)).Decode(&refusal) != nil || refusal.Code == "" {
		return nil, Errorf(CodeUnavailable, "%s answered %q, and not as driftless does; check the URL, whether it needs https, and any proxy before it", c.where, answer.Status)
	}
	return nil, &refusal
}

// lost explains a failure of the connection.
func (c *Client) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return Errorf(CodeUnavailable, "no answer from the daemon at %s: %v", c.where, err)
}

// drain copies the rest of a stream to out, and returns the error with which the daemon ended it.
func (c *Client) drain(ctx context.Context, answer *http.Response, out io.Writer) error {
	if _, err := io.Copy(out, answer.Body); err != nil {
		return c.lost(ctx, err)
	}
	trailer := answer.Trailer.Get(errorTrailer)
	if trailer == "" {
		return nil
	}
	var refusal Error
	if err := json.Unmarshal([]byte(trailer), &refusal); err != nil {
		return c.lost(ctx, err)
	}
	return &refusal
}
