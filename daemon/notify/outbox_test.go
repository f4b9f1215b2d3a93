package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"driftless/daemon/config"
	"driftless/internal/durable"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

const secretPath = "/canary-t0ken"

type record[T any] struct {
	mu    sync.Mutex
	items []T
}

func (r *record[T]) add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *record[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

type delivery struct {
	header http.Header
	body   string
}

// receiver answers with code, and keeps what it accepts.
type receiver struct {
	record[delivery]
	url  string
	code atomic.Int64
}

func newReceiver(t *testing.T, code int64) *receiver {
	r := &receiver{}
	r.code.Store(code)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		code := int(r.code.Load())
		if code == http.StatusOK || request.URL.Path != secretPath {
			r.add(delivery{request.Header, string(body)})
			return
		}
		w.Header().Set("Location", "/login")
		w.Header().Set("Retry-After", "1")
		http.Error(w, request.URL.Path, code)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + secretPath
	return r
}

func (r *receiver) events(t *testing.T) string {
	var all []string
	for _, d := range r.all() {
		event := rig.Decode[Event](t, d.body)
		all = append(all, strings.TrimSpace(fmt.Sprint(event.Kind, " ", event.Stack)))
	}
	return strings.Join(all, ", ")
}

func newOutbox(t *testing.T, dir string, receivers ...config.Notify) (*Outbox, *record[string]) {
	failures := &record[string]{}
	o := New(dir, func(_ string, err error) {
		if err != nil {
			failures.add(err.Error())
		}
	})
	rig.Check(t, o.Configure("https://driftless.example.com/", receivers))
	return o, failures
}

func run(t *testing.T, o *Outbox) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { o.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func webhook(r *receiver) config.Notify { return config.Notify{Kind: "webhook", URL: r.url} }

func stored(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.json"))
	rig.Check(t, err)
	return files
}

func TestAWebhookIsSignedAndAsTheManualSays(t *testing.T) {
	r := newReceiver(t, http.StatusOK)
	o, _ := newOutbox(t, t.TempDir(), config.Notify{Kind: "webhook", URL: r.url, Secret: "key"}, webhook(r))
	o.send(Event{Kind: Failed, Stack: "infra/é #1/db:eu"})
	o.Flush(t.Context())
	if len(r.all()) != 1 {
		t.Fatalf("got %v", r.all())
	}
	got := r.all()[0]
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte(got.body))
	event := rig.Decode[Event](t, got.body)
	if got.header.Get("X-Driftless-Signature-256") != fmt.Sprintf("sha256=%x", mac.Sum(nil)) || got.header.Get("X-Driftless-Delivery") != event.ID ||
		event.URL != "https://driftless.example.com/stacks/infra/%C3%A9%20%231/db:eu" {
		t.Errorf("got %v", got)
	}
	fields := func(body string) []string { return slices.Sorted(maps.Keys(rig.Decode[map[string]any](t, body))) }
	example := regexp.MustCompile("(?s)```json(.*?)```").FindStringSubmatch(rig.ReadFile(t, "../../docs/notifications.md"))[1]
	if !slices.Equal(fields(got.body), fields(example)) {
		t.Errorf("it has %v, and the manual %v", fields(got.body), fields(example))
	}
}

func TestSlackGetsTextInBatches(t *testing.T) {
	r := newReceiver(t, http.StatusOK)
	o, _ := newOutbox(t, t.TempDir(), config.Notify{Kind: slack, URL: r.url})
	for range slackBatch + 1 {
		o.send(Event{
			Kind: Approval, Stack: "s/<!channel>", Condition: stack.Condition{Reason: stack.ReasonManual, Message: "a & b\ns/x: recovered"},
			Commit: "0123456789", Subject: "<https://example.com|*x*>", Plan: &stack.PlanSummary{ID: "p1", Add: 2},
		})
	}
	o.Flush(t.Context())
	want := `s/&lt;!channel&gt;: needs approval (manual)
a &amp; b s/x: recovered
Plan p1: 2 to add
Commit 0123456 &lt;https://example.com|*x*&gt;
https://driftless.example.com/stacks/s/%3C%21channel%3E`
	got := r.all()
	if len(got) != 2 || strings.Count(got[0].body, "Plan p1") != slackBatch || !strings.Contains(got[1].body, `"mrkdwn":false`) || rig.Decode[slackMessage](t, got[1].body).Text != want {
		t.Errorf("got %v", got)
	}
}

func TestEventsOutliveARestartAndAReceiverThatIsDown(t *testing.T) {
	dir, down, up := t.TempDir(), newReceiver(t, http.StatusServiceUnavailable), newReceiver(t, http.StatusOK)
	o, failures := newOutbox(t, dir, webhook(down), webhook(up))
	stop := run(t, o)
	o.send(Event{Kind: Failed, Stack: "s/a"})
	o.send(Event{Kind: Recovered, Stack: "s/a"})
	rig.Eventually(t, "the receiver that is up", func() bool { return len(stored(t, dir)) == 2 && len(failures.all()) > 0 })
	stop()
	for _, path := range stored(t, dir) {
		if strings.Contains(path+rig.ReadFile(t, path), "canary") {
			t.Errorf("%s holds the URL", path)
		}
	}

	o, failures = newOutbox(t, dir, webhook(up), webhook(down))
	run(t, o)
	o.send(Event{Kind: Drift, Stack: "s/b"})
	rig.Eventually(t, "another failure", func() bool { return len(failures.all()) > 0 })
	down.code.Store(http.StatusOK)
	rig.Eventually(t, "the outbox to empty", func() bool { return len(stored(t, dir)) == 0 })
	if want := "failed s/a, recovered s/a, drift s/b"; down.events(t) != want || up.events(t) != want {
		t.Errorf("they got %q and %q", down.events(t), up.events(t))
	}
}

func TestAReceiverThatHangsHoldsUpNothing(t *testing.T) {
	var asked atomic.Bool
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		asked.Store(true)
		<-r.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	dir, up := t.TempDir(), newReceiver(t, http.StatusOK)
	o, failures := newOutbox(t, dir, config.Notify{Kind: slack, URL: hanging.URL})
	run(t, o)
	o.send(Event{Kind: Failed, Stack: "s/a"})
	rig.Eventually(t, "the request", asked.Load)
	rig.Check(t, o.Configure("", []config.Notify{webhook(up)}))
	o.send(Event{Kind: Failed, Stack: "s/b"})
	rig.Eventually(t, "the new receiver", func() bool { return len(stored(t, dir)) == 0 })
	if up.events(t) != "failed s/b" || len(failures.all()) > 0 {
		t.Errorf("got %q, after %v", up.events(t), failures.all())
	}
}

func TestFailuresNameNoURL(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for url, want := range map[string]string{
		closed.URL + secretPath:                   "connection refused; it will be tried again",
		untrusted.URL + secretPath:                "not trusted, or is for another host; it will be tried again",
		closed.URL + secretPath + "\n":            "not valid; it will be tried again",
		newReceiver(t, http.StatusFound).url:      "302 Found; it will be tried again",
		newReceiver(t, http.StatusBadRequest).url: "dropped: it answered 400 Bad Request",
	} {
		dir := t.TempDir()
		o, failures := newOutbox(t, dir, config.Notify{Kind: slack, URL: url})
		o.send(Event{Kind: Failed, Stack: "s/a"})
		o.Flush(t.Context())
		got := strings.Join(failures.all(), "\n")
		if !strings.HasSuffix(got, want) || strings.Contains(got, "canary") || strings.Contains(got, "127.0.0.1") || (len(stored(t, dir)) == 0) != strings.Contains(want, "dropped") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheOutboxIsBounded(t *testing.T) {
	dir, r := t.TempDir(), newReceiver(t, http.StatusOK)
	o, _ := newOutbox(t, dir, webhook(r))
	q, damaged := o.routes[0].queue, map[string]string{}
	for number := range uint64(maxQueued) {
		damaged[filepath.Base(q.path(number))] = "{"
	}
	rig.WriteFiles(t, q.dir, damaged)
	rig.Check(t, durable.WriteJSON(q.path(1), letter{Format: formatVersion, Event: Event{Time: time.Now().Add(-maxAge - time.Minute)}}))
	rig.Check(t, durable.WriteJSON(q.path(2), letter{Format: formatVersion + 1, Event: Event{Time: time.Now()}}))

	o, failures := newOutbox(t, dir, webhook(r))
	o.send(Event{Kind: Failed, Stack: "s/a"})
	if len(stored(t, dir)) != maxQueued || rig.Exists(q.path(0)) {
		t.Errorf("%d wait", len(stored(t, dir)))
	}
	o.Flush(t.Context())
	if r.events(t) != "failed s/a" || len(failures.all()) != maxQueued || len(stored(t, dir)) != 0 {
		t.Errorf("got %q and %d failures", r.events(t), len(failures.all()))
	}
}

func TestStaleBackupsAreToldOnce(t *testing.T) {
	dir, r := t.TempDir(), newReceiver(t, http.StatusOK)
	for _, problem := range []string{"", "the bucket is down", "it still is", "", ""} {
		o, _ := newOutbox(t, dir, webhook(r))
		rig.Check(t, o.Backups(problem))
		o.Flush(t.Context())
	}
	if got := r.events(t); got != "backups_stale, recovered" {
		t.Errorf("got %q", got)
	}
}
