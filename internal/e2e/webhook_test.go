package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

const hookSecret = "the hook's secret"

// stackSaying is a stack "app" that applies unasked, and whose output "word" is the word.
func stackSaying(word string) map[string]string {
	return map[string]string{
		"app/driftless.hcl": `first_apply = "auto"`,
		"app/main.tf":       fmt.Sprintf("output \"word\" {\n  value = %q\n}\n", word),
	}
}

// awaitWord waits for the apply of a commit, and asks for no fetch.
func awaitWord(t *testing.T, d *rig.Daemon, id stack.ID, commit, word string) {
	t.Helper()
	s := d.WaitUntil(id, "settle at "+commit, func(s rig.Stack) bool {
		return s.Activity == stack.Idle && (s.AppliedCommit == commit || s.Status == stack.Failed)
	})
	if s.Status != stack.InSync {
		d.Expect(id, stack.InSync, "")
	}
	if got := d.Outputs(id)["word"]; got != word {
		t.Fatalf("%s says %q, want %q", id, got, word)
	}
}

func signedHook(secret, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return http.Header{"X-Github-Event": {"push"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
}

func TestWebhooksAreProvenAndCoalesced(t *testing.T) {
	t.Parallel()
	repo := rig.NewRepo(t)
	first := repo.Push(stackSaying("first"))
	d := rig.NewDaemon(t, fmt.Sprintf(`
source "infra" {
  url            = %[1]q
  poll           = "1h"
  webhook_secret = %[2]q
}
source "open" {
  url   = %[1]q
  poll  = "1h"
  paths = ["none"]
}`, repo.Dir, hookSecret)).Start()
	awaitWord(t, d, "infra/app", first, "first")
	fetches := func() float64 { return d.Metric("driftless_fetches_total", `source="infra"`) }
	before := fetches()

	large := strings.Repeat("x", 25<<20+1)
	for name, c := range map[string]struct {
		source string
		header http.Header
		body   string
		want   int
	}{
		"no signature":      {"infra", nil, "{}", http.StatusUnauthorized},
		"a wrong signature": {"infra", signedHook("wrong", "{}"), "{}", http.StatusUnauthorized},
		"no secret":         {"open", signedHook("", "{}"), "{}", http.StatusUnauthorized},
		"too large":         {"infra", signedHook(hookSecret, large), large, http.StatusRequestEntityTooLarge},
	} {
		if got := rig.Request(t, http.MethodPost, d.URL+"/hooks/"+c.source, c.header, c.body); got.Code != c.want {
			t.Errorf("%s: %+v, want %d", name, got, c.want)
		}
	}
	if got := rig.Request(t, http.MethodGet, d.URL+"/hooks/infra", nil, ""); got.Code != http.StatusNotFound {
		t.Errorf("a GET: %+v", got)
	}
	hook := func() {
		if got := rig.Request(t, http.MethodPost, d.URL+"/hooks/infra", signedHook(hookSecret, "{}"), "{}"); got.Code != http.StatusAccepted {
			t.Errorf("a proven hook: %+v", got)
		}
	}
	second := repo.Push(stackSaying("second"))
	hook()
	awaitWord(t, d, "infra/app", second, "second")
	if got := fetches() - before; got != 1 {
		t.Errorf("%v fetches after one proven hook", got)
	}

	var burst sync.WaitGroup
	for range 8 {
		burst.Go(func() {
			for range 125 {
				hook()
			}
		})
	}
	repo.Push(stackSaying("during"))
	last := repo.Push(stackSaying("last"))
	hook()
	burst.Wait()
	awaitWord(t, d, "infra/app", last, "last")
	if got := fetches() - before; got > 20 {
		t.Errorf("%v fetches for a burst of 1,000 hooks", got)
	}
}
