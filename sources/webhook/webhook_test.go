package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"
)

type headers = map[string]string

const (
	secret = "whsec_c2VjcmV0IG9mIHRoZSBob29r"
	body   = `{"ref": "refs/heads/main", "message": "100% + é & more"}`
	form   = "application/x-www-form-urlencoded"
)

func mac(key, message string) []byte {
	sum := hmac.New(sha256.New, []byte(key))
	sum.Write([]byte(message))
	return sum.Sum(nil)
}

func sign(key, message string) string { return hex.EncodeToString(mac(key, message)) }

func standard(key string, sent time.Time) headers {
	decoded, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(key, "whsec_"))
	signature := mac(string(decoded), fmt.Sprintf("id.%d.%s", sent.Unix(), body))
	return headers{"Webhook-Id": "id", "Webhook-Timestamp": fmt.Sprint(sent.Unix()),
		"Webhook-Signature": "v1,b2xk v1," + base64.StdEncoding.EncodeToString(signature)}
}

// post returns the status, and whether the hook led to a fetch.
func post(configured, source string, sent headers, content io.Reader) (status int, fetched bool) {
	mux := http.NewServeMux()
	mux.Handle("POST /hooks/{source}", Handler(
		func(source string) (string, bool) { return configured, source == "infra" },
		func(source string) { fetched = source == "infra" }))
	request := httptest.NewRequest(http.MethodPost, "/hooks/"+source, content)
	for name, value := range sent {
		request.Header.Set(name, value)
	}
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, request)
	return answer.Code, fetched
}

type delivery struct {
	headers headers
	body    string
}

func deliveries(key string) map[string]delivery {
	encoded := url.Values{"payload": {body}}.Encode()
	return map[string]delivery{
		"GitHub":      {headers{"X-GitHub-Event": "push", "X-Hub-Signature": "sha1=00", "X-Hub-Signature-256": "sha256=" + sign(key, body)}, body},
		"GitHub form": {headers{"Content-Type": form, "X-Hub-Signature-256": "sha256=" + sign(key, encoded)}, encoded},
		"Gitea":       {headers{"X-Gitea-Signature": sign(key, body)}, body},
		"Gitea form": {headers{"Content-Type": form, "X-Gitea-Signature": sign(key, body),
			"X-Hub-Signature-256": "sha256=" + sign(key, body)}, encoded},
		"Forgejo form":   {headers{"Content-Type": form, "X-Forgejo-Signature": sign(key, body)}, encoded},
		"GitLab token":   {headers{"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": key}, body},
		"GitLab signing": {standard(key, time.Now()), body},
		"Bitbucket":      {headers{"X-Event-Key": "repo:push", "X-Hub-Signature": "sha256=" + sign(key, body)}, body},
		"Azure DevOps":   {headers{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+key))}, body},
	}
}

func TestEachForgeProvesItself(t *testing.T) {
	for _, c := range []struct {
		name, configured, source, used string
		want                           int
	}{
		{"the right secret", secret, "infra", secret, http.StatusAccepted},
		{"a wrong secret", secret, "infra", "whsec_b3RoZXI=", http.StatusUnauthorized},
		{"an empty secret", secret, "infra", "", http.StatusUnauthorized},
		{"a source with no secret", "", "infra", "", http.StatusUnauthorized},
		{"an unknown source", secret, "other", secret, http.StatusUnauthorized},
	} {
		for forge, sent := range deliveries(c.used) {
			status, fetched := post(c.configured, c.source, sent.headers, strings.NewReader(sent.body))
			if status != c.want || fetched != (c.want == http.StatusAccepted) {
				t.Errorf("%s with %s: status %d, fetched %v", forge, c.name, status, fetched)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	refused := map[string]delivery{
		"no proof":         {nil, body},
		"an unproven ping": {headers{"X-GitHub-Event": "ping"}, body},
		"an old signature": {standard(secret, time.Now().Add(-6*time.Minute)), body},
		"a cut signature":  {headers{"X-Gitea-Signature": sign(secret, body)[:62]}, body},
	}
	for forge, sent := range deliveries(secret) {
		if forge != "GitLab token" && forge != "Azure DevOps" { // These do not cover the body.
			refused[forge+" with another body"] = delivery{sent.headers, sent.body + "%2"}
		}
	}
	for name, sent := range refused {
		if status, fetched := post(secret, "infra", sent.headers, strings.NewReader(sent.body)); status != http.StatusUnauthorized || fetched {
			t.Errorf("%s: status %d, fetched %v", name, status, fetched)
		}
	}
}

// The values are the example in GitHub's documentation.
func TestPingsSucceedWithoutAFetch(t *testing.T) {
	const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for _, sent := range []headers{
		{"X-GitHub-Event": "ping", "X-Hub-Signature-256": signature},
		{"X-Event-Key": "diagnostics:ping", "X-Hub-Signature": signature},
	} {
		if status, fetched := post("It's a Secret to Everybody", "infra", sent, strings.NewReader("Hello, World!")); status != http.StatusOK || fetched {
			t.Errorf("%v: status %d, fetched %v", sent, status, fetched)
		}
	}
}

func TestLargeBodiesAreBoundedAndNotKept(t *testing.T) {
	large := bytes.Repeat([]byte("x"), maxBody+1)
	sent := headers{"X-Hub-Signature-256": "sha256=" + sign(secret, string(large[:maxBody]))}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for name, c := range map[string]struct {
		content io.Reader
		want    int
	}{
		"at the limit":      {bytes.NewReader(large[:maxBody]), http.StatusAccepted},
		"over it":           {bytes.NewReader(large), http.StatusRequestEntityTooLarge},
		"of unknown length": {io.MultiReader(bytes.NewReader(large)), http.StatusRequestEntityTooLarge},
	} {
		if status, fetched := post(secret, "infra", sent, c.content); status != c.want || fetched != (c.want == http.StatusAccepted) {
			t.Errorf("%s: status %d, fetched %v", name, status, fetched)
		}
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func FuzzFormPayload(f *testing.F) {
	for _, seed := range []string{"payload=a+b%7B%25", "payload=%", "payload=%%41", "payload=%zz", "payload=", "pay", "other=1"} {
		for size := range uint8(4) {
			f.Add(seed, size)
		}
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var got bytes.Buffer
		decoder := overFormPayload(proof{&got, func() bool { return true }})
		if _, err := io.CopyBuffer(decoder.body, struct{ io.Reader }{strings.NewReader(text)}, make([]byte, int(size)+1)); err != nil {
			t.Fatal(err)
		}
		value, named := strings.CutPrefix(text, "payload=")
		want, err := url.QueryUnescape(value)
		if valid := named && err == nil; decoder.holds() != valid || valid && got.String() != want {
			t.Errorf("%q: valid %v, decoded %q", text, decoder.holds(), got.String())
		}
	})
}
