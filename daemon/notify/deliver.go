package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"driftless/daemon/config"
)

const (
	deliveryTimeout = 15 * time.Second
	maxRetryAfter   = time.Hour
)

// refusal is a receiver's answer that is no success. Its body is not kept, for it may echo the URL.
type refusal struct {
	code       int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", r.code, http.StatusText(r.code))
}

// final reports whether the fault is in the message, so that sending it again cannot help. Any other
// answer may come from a proxy, or end with the receiver's next deployment.
func (r *refusal) final() bool {
	return r.code == http.StatusBadRequest || r.code == http.StatusRequestEntityTooLarge || r.code == http.StatusUnprocessableEntity
}

// deliver posts events, of which a webhook takes one. Its errors hold no part of the URL.
func deliver(ctx context.Context, receiver config.Notify, events []Event) error {
	request, err := newRequest(ctx, receiver, events)
	if err != nil {
		return errors.New("its url is not valid")
	}
	client := http.Client{
		Timeout: deliveryTimeout,
		// A redirect would turn the POST into a GET, whose success would pass for a delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31) // Without it, the usual pause applies.
	return &refusal{code: response.StatusCode, retryAfter: min(time.Duration(seconds)*time.Second, maxRetryAfter)}
}

func newRequest(ctx context.Context, receiver config.Notify, events []Event) (*http.Request, error) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"driftless"}}
	var body []byte
	var err error
	if receiver.Kind == slack {
		body, err = json.Marshal(forSlack(events))
	} else {
		body, err = json.Marshal(events[0])
		header.Set("X-Driftless-Event", string(events[0].Kind))
		header.Set("X-Driftless-Delivery", events[0].ID)
	}
	if err != nil {
		return nil, err
	}
	if receiver.Secret != "" {
		mac := hmac.New(sha256.New, []byte(receiver.Secret))
		mac.Write(body)
		header.Set("X-Driftless-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, receiver.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	return request, nil
}

// withoutAddress rewords a network error: with some services, even the host is the secret.
func withoutAddress(err error) error {
	var errno syscall.Errno
	var network net.Error
	switch {
	case errors.As(err, new(*net.DNSError)):
		return errors.New("its host name cannot be looked up")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("its certificate is not trusted, or is for another host")
	case errors.As(err, &errno):
		return errno
	case errors.As(err, &network) && network.Timeout():
		return errors.New("it did not answer in time")
	}
	return errors.New("the connection failed")
}
