package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"driftless/internal/rig"
)

const (
	benchToken  = "bench-token-of-an-admin"
	benchAccess = "token \"bench\" {\n  value = \"" + benchToken + "\"\n  role = \"admin\"\n}"
)

// interfaces times the commands, routes and pages whose work could grow with the number of stacks.
func (f *fleet) interfaces() {
	id := f.planned[0]
	one, dir := string(id), fileOf(id, "")
	checkout := f.b.TempDir()
	f.repo.Git("--work-tree", checkout, "checkout", "main", "--", "teams", "modules")
	for _, args := range [][]string{
		{"status", "--json"}, {"status", one}, {"runs"}, {"runs", one}, {"logs", one}, {"outputs", one}, {"sync", one},
		{"plan", one, "--ref", "main"}, {"pause", one}, {"resume", one}, {"snapshots", "take"}, {"snapshots", "list"}, {"snapshots", "verify"},
		{"validate"}, {"inputs", dir}, {"affected", dir + "main.tf"},
	} {
		took := repeated(1+*repeat, func() cost {
			cmd := f.Command(args...)
			cmd.Dir = checkout
			return timed(f.b, cmd)
		})
		f.add(fmt.Sprintf("Command %q", args), short(took.wall), "")
	}
	for _, path := range []string{"/api/v1/status", "/api/v1/runs", "/", "/?all=1", "/stacks/" + one, "/snapshots/" + one, "/graph", "/sources"} {
		f.add("GET "+path, short(f.timeGet(f.URL+path)), "")
	}
	f.add("GET /metrics", short(f.timeGet(f.MetricsURL+"/metrics")), "")

	syncSome := func() cost { return timed(f.b, f.Command("sync", "infra/teams/t000/s0000*")) }
	alone := repeated(1+*repeat, syncSome)
	closePages := f.openPages(100)
	watched := repeated(1+*repeat, syncSome)
	closePages()
	f.add("Sync of ten stacks: alone, and with 100 pages open", short(alone.wall)+", "+short(watched.wall), "")
}

func signedIn() http.Header { return http.Header{"Authorization": {"Bearer " + benchToken}} }

func (f *fleet) timeGet(url string) time.Duration {
	return repeated(quick**repeat, func() cost {
		start := time.Now()
		if answer := rig.Request(f.b, http.MethodGet, url, signedIn(), ""); answer.Code != http.StatusOK {
			f.b.Fatalf("%s: %+v", url, answer)
		}
		return cost{wall: time.Since(start)}
	}).wall
}

// openPages does what the overview's script does: it asks for the page again each time that it is told to.
func (f *fleet) openPages(count int) (closeAll func()) {
	ctx, stop := context.WithCancel(context.Background())
	browsers := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: count}} // Each keeps its connection.
	get := func(path string, read func(io.Reader)) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, f.URL+path, nil)
		req.Header = signedIn()
		req.Header.Set("Driftless-Refresh", "1")
		if answer, err := browsers.Do(req); err == nil {
			read(answer.Body)
			answer.Body.Close()
		}
	}
	var pages sync.WaitGroup
	for range count {
		stale := make(chan struct{}, 1)
		pages.Go(func() {
			defer close(stale)
			get("/changes", func(events io.Reader) {
				for lines := bufio.NewScanner(events); lines.Scan(); {
					if lines.Text() == "" { // It ends a notice.
						continue
					}
					select {
					case stale <- struct{}{}:
					default:
					}
				}
			})
		})
		pages.Go(func() {
			for range stale {
				get("/", func(page io.Reader) { _, _ = io.Copy(io.Discard, page) })
			}
		})
	}
	return func() {
		stop()
		pages.Wait()
	}
}
