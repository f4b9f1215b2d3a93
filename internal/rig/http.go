package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

// Response is an HTTP answer, read whole.
type Response struct {
	Code int
	Body string
}

// Request sends one HTTP request. Only a failure to get an answer ends the test.
func Request(t testing.TB, method, url string, header http.Header, body string) Response {
	t.Helper()
	response, err := send(http.DefaultClient, method, url, header, body)
	Check(t, err)
	return response
}

// Decode reads JSON that has to be valid.
func Decode[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in: %s", err, text)
	}
	return value
}

// Encode writes a value as JSON.
func Encode[T any](t testing.TB, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	Check(t, err)
	return string(text)
}

func send(client *http.Client, method, url string, header http.Header, body string) (Response, error) {
	request, err := http.NewRequest(method, url, bytes.NewBufferString(body))
	if err != nil {
		return Response{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return Response{Code: response.StatusCode, Body: string(answer)}, err
}

// Answers returns a condition that holds once url answers 200.
func Answers(url string) func() bool {
	return func() bool {
		response, err := send(http.DefaultClient, http.MethodGet, url, nil, "")
		return err == nil && response.Code == http.StatusOK
	}
}

// ok returns the body of an answer that has to be a success.
func (r Response) ok(t testing.TB) string {
	t.Helper()
	if r.Code >= http.StatusMultipleChoices {
		t.Fatalf("HTTP %d: %s", r.Code, r.Body)
	}
	return r.Body
}
