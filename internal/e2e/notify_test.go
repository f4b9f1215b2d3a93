package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestEachChangeOfStateIsToldOnce(t *testing.T) {
	t.Parallel()
	const app, secret = "infra/app", "the receiver's secret"
	var mu sync.Mutex
	var told []string
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Header.Get("X-Driftless-Signature-256") != signedHook(secret, string(body)).Get("X-Hub-Signature-256") {
			t.Errorf("not signed: %s (%v)", body, err)
		}
		mu.Lock()
		defer mu.Unlock()
		told = append(told, r.Header.Get("X-Driftless-Event"))
	}))
	t.Cleanup(receiver.Close)
	// Events arrive in order, so a repeated one shows by the time that the next has come.
	var want []string
	expect := func(event string) {
		t.Helper()
		want = append(want, event)
		var got []string
		rig.Eventually(t, event, func() bool {
			mu.Lock()
			defer mu.Unlock()
			got = slices.Clone(told)
			return len(got) >= len(want)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("the receiver got %q, want %q", got, want)
		}
	}
	w, repo, path := newWorld(t), rig.NewRepo(t), filepath.Join(t.TempDir(), "file")
	repo.Push(files{"app/driftless.hcl": "", "app/main.tf": localFile(path, "calm"), "app/db.tf": w.thing("db", protect)})
	d := rig.Infra{Repo: repo, Config: fmt.Sprintf("notify \"webhook\" {\n  url = %q\n  secret = %q\n}", receiver.URL, secret)}.Start(t)
	expect("approval")
	d.Sync()
	d.Approve(app)
	rig.Check(t, os.Remove(path))
	d.Converge()
	expect("corrected")

	repo.Push(files{"app/driftless.hcl": "nonsense = 1"})
	d.Sync()
	expect("failed")
	d.Restart()
	d.Sync()
	repo.Push(files{"app/driftless.hcl": `apply = "never"`})
	d.Converge()
	expect("recovered")

	rig.Check(t, os.Remove(path))
	d.Sync()
	expect("drift")
	d.Sync()
	repo.Push(files{"app/db.tf": ""})
	syncTo(t, d, app, stack.Blocked, stack.ReasonProtected)
	expect("blocked")
}
