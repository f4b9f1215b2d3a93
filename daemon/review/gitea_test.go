package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/zap/zaptest"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

const repoAPI = "/repos/acme/infra"

// markup is put wherever a user's text goes.
const markup = "``` `<img src=x> [a](https://example.com/x) @acme #1 **b**`\n```\n/close\n# c"

// bench is a real Gitea, behind a front that can refuse writes, and a daemon that only answers.
type bench struct {
	api.Viewer
	t      *testing.T
	gitea  *rig.Forge
	repo   *rig.Repo
	cfg    Config
	down   atomic.Bool
	lists  atomic.Int64
	writes atomic.Int64
	events chan api.Event

	mu        sync.Mutex
	stacks    []api.Stack
	previewed []string
	// busy has the next preview fail, and affected overrides the stacks of a commit.
	busy     bool
	affected map[string][]stack.ID
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, gitea: rig.Gitea(t), repo: rig.NewRepo(t), events: make(chan api.Event), affected: map[string][]stack.ID{}}
	b.repo.Push(map[string]string{"a": "1"})
	b.gitea.Host("infra", b.repo)
	target, err := url.Parse(b.gitea.URL)
	rig.Check(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/pulls"):
			b.lists.Add(1)
		case r.Method != http.MethodGet && b.down.Load():
			w.WriteHeader(http.StatusBadGateway)
			return
		case r.Method != http.MethodGet:
			b.writes.Add(1)
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	source := config.Source{Forge: &config.Forge{Kind: "gitea", URL: front.URL, Token: b.gitea.Token, Repository: "acme/infra", PullRequests: true}}
	source.Name = "infra"
	b.cfg = Config{
		Source: source, PublicURL: "https://driftless.example.com", File: filepath.Join(t.TempDir(), "told.json"), Daemon: b,
		Branch: func() string { return "refs/heads/main" }, Affected: b.affects, Preview: b.preview, Log: zaptest.NewLogger(t),
	}
	return b
}

func (b *bench) Status(context.Context, []string) (api.Status, error) {
	return api.Status{Stacks: b.stacks}, nil
}

func (b *bench) Watch(ctx context.Context, send func(api.Event) error) error {
	for err := send(api.Event{Kind: api.EventReady}); err == nil; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case event := <-b.events:
			err = send(event)
		}
	}
	return nil
}

func (b *bench) affects(_ context.Context, commit string) ([]stack.ID, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ids, ok := b.affected[commit]; ok {
		return ids, nil
	}
	return []stack.ID{"infra/db"}, nil
}

func (b *bench) preview(_ context.Context, _ stack.ID, commit string) (api.Preview, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busy {
		b.busy = false
		return api.Preview{}, errors.New("no worker")
	}
	b.previewed = append(b.previewed, commit)
	return api.Preview{
		Plan:    stack.Plan{Changes: []stack.Change{{Address: markup, MovedFrom: markup, Action: stack.Delete}}},
		Verdict: stack.Condition{Status: stack.NeedsApproval, Reason: stack.ReasonDestructive, Message: markup},
	}, nil
}

func (b *bench) start() (r *Reviewer, stop func()) {
	r, err := New(b.cfg)
	rig.Check(b.t, err)
	ctx, cancel := context.WithCancel(b.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	b.t.Cleanup(stop)
	return r, stop
}

// push commits on top of HEAD, and pushes to a ref.
func (b *bench) push(ref string, options ...string) string {
	commit := b.repo.Push(map[string]string{"a": b.repo.Git("rev-parse", "HEAD")})
	b.repo.Git(append([]string{"push", "--quiet", "origin", "HEAD:" + ref}, options...)...)
	return commit
}

func (b *bench) openPull(head, base string) {
	header := http.Header{"Authorization": {"token " + b.gitea.Token}, "Content-Type": {"application/json"}}
	rig.Eventually(b.t, "gitea to know "+head, func() bool {
		body := fmt.Sprintf(`{"title": "x", "head": %q, "base": %q}`, head, base)
		return rig.Request(b.t, http.MethodPost, b.gitea.URL+"/api/v1"+repoAPI+"/pulls", header, body).Code == http.StatusCreated
	})
}

func (b *bench) comments(number int) (bodies []string) {
	for _, c := range rig.Decode[[]struct{ Body string }](b.t, b.gitea.API(http.MethodGet, fmt.Sprintf("%s/issues/%d/comments", repoAPI, number), "")) {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

func (b *bench) awaitStatus(r *Reviewer, commit, want string) {
	b.t.Helper()
	rig.Eventually(b.t, want, func() bool {
		r.Poke()
		statuses := rig.Decode[[]struct{ Context, Status string }](b.t, b.gitea.API(http.MethodGet, repoAPI+"/statuses/"+commit, ""))
		return slices.ContainsFunc(statuses, func(s struct{ Context, Status string }) bool { return s.Context+" "+s.Status == want })
	})
}

// settle waits until a whole round over the pull requests has passed.
func (b *bench) settle(r *Reviewer) {
	from := b.lists.Load()
	rig.Eventually(b.t, "a round", func() bool { r.Poke(); return b.lists.Load() >= from+2 && r.Problem() == "" })
}

func TestWithGitea(t *testing.T) {
	b := newBench(t)
	base := strings.TrimSpace(b.repo.Git("rev-parse", "HEAD"))
	b.stacks = []api.Stack{standing("infra/db", base, stack.NeedsApproval, stack.ReasonNew), standing("other/db", base, stack.InSync, "")}
	first := b.push("refs/heads/change")
	b.openPull("change", "main")
	b.repo.Git("push", "--quiet", "origin", base+":refs/heads/release")
	b.push("refs/heads/backport")
	b.openPull("backport", "release")
	b.push("refs/for/main", "-o", "topic=change")
	b.push("refs/heads/forked")
	b.gitea.API(http.MethodPost, "/orgs", `{"username": "outside"}`)
	b.gitea.API(http.MethodPost, repoAPI+"/forks", `{"organization": "outside"}`)
	b.openPull("outside:forked", "main")
	if open := rig.Decode[[]struct{}](t, b.gitea.API(http.MethodGet, repoAPI+"/pulls", "")); len(open) != 4 {
		t.Fatalf("%d pull requests are open", len(open))
	}

	// While the forge refuses writes, nothing is lost and nothing is planned twice.
	b.down.Store(true)
	r, stop := b.start()
	rig.Eventually(t, "both failures to show", func() bool {
		return strings.Contains(r.Problem(), "comment on pull request 1") && strings.Contains(r.Problem(), "driftless/infra/db")
	})
	b.down.Store(false)
	b.awaitStatus(r, base, "driftless/infra/db pending")
	b.awaitStatus(r, first, "driftless-plan/infra/db success")
	b.events <- api.Event{Kind: api.EventStack, Stack: new(standing("infra/db", base, stack.InSync, ""))}
	b.awaitStatus(r, base, "driftless/infra/db success")
	b.settle(r)
	stop()

	// A restart repeats nothing.
	b.stacks[0] = standing("infra/db", base, stack.InSync, "")
	writes := b.writes.Load()
	r, stop = b.start()
	b.settle(r)
	stop()
	if b.writes.Load() != writes || !slices.Equal(b.previewed, []string{first}) {
		t.Errorf("%d more writes; previewed %v, want only %s", b.writes.Load()-writes, b.previewed, first)
	}

	// A second push updates the comment, though its first preview fails.
	second := b.push("refs/heads/change")
	b.busy, b.affected[second] = true, []stack.ID{"infra/db", "infra/" + markup}
	r, stop = b.start()
	b.awaitStatus(r, second, "driftless-plan/infra/db success")
	stop()
	comments := b.comments(1)
	if len(comments) != 1 || !strings.Contains(comments[0], second[:7]) || strings.Count(comments[0], "Will need approval") != 2 {
		t.Fatalf("the comments are %q", comments)
	}
	b.wantPlainText(comments[0])

	// So does one that leaves no stack affected.
	b.affected[b.push("refs/heads/change")] = nil
	r, _ = b.start()
	rig.Eventually(t, "the comment to be withdrawn", func() bool { r.Poke(); return strings.Contains(b.comments(1)[0], "no longer affects") })
	if others := slices.Concat(b.comments(2), b.comments(3), b.comments(4)); len(others) > 0 {
		t.Errorf("other pull requests got %q", others)
	}
}

// wantPlainText has the forge render a comment, and looks at what is outside its code.
func (b *bench) wantPlainText(comment string) {
	html := b.gitea.API(http.MethodPost, "/markdown", rig.Encode(b.t, map[string]string{"Text": comment, "Mode": "comment", "Context": "/acme/infra"}))
	prose := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>| (id|href)="[^"]*"`).ReplaceAllString(html, "")
	if regexp.MustCompile(`img|acme|#1|close|example|<h1`).MatchString(prose) || strings.Count(html, "<a ") != 2 || !strings.Contains(html, "&lt;img") {
		b.t.Errorf("markup took effect in %s", html)
	}
}
