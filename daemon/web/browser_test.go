package web_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
	"driftless/internal/rig/browser"
	"driftless/internal/stack"
)

var screenshots = flag.String("screenshots", "", "write a picture of every page, in each width and colour scheme, to this `directory`")

func TestInABrowser(t *testing.T) {
	s := newSite(t, apitest.Estate())
	tab := browser.New(t)
	look := func(name, path string) {
		for _, width := range []int64{360, 1280} {
			for _, scheme := range []string{"dark", "light"} {
				tab.Look(width, scheme)
				if !tab.Holds("document.documentElement.scrollWidth <= innerWidth") {
					t.Errorf("%s is wider than %d pixels", path, width)
				}
				if *screenshots != "" {
					tab.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)))
				}
			}
		}
	}
	visit := func(prefix string, id stack.ID) {
		for i, path := range pagesOf(id) {
			tab.Open(s.url + path)
			name := []string{"overview", "stack", "snapshots", "graph", "sources"}[i]
			if name == "stack" {
				tab.Await("#log", " ")
			}
			if name != "snapshots" {
				tab.Await("#connection", "live")
			}
			if look(prefix+name, path); tab.Holds(`window.broken || document.querySelector("main img, main script")`) {
				t.Errorf("markup came alive on %s", path)
			}
		}
	}

	// Signing in and searching need no mouse.
	tab.Open(s.url)
	look("login", "/")
	tab.AwaitFocus("#token")
	tab.Type(secretOf("approver") + "\r")
	tab.Await("#connection", "live")
	tab.Type("/prod/db\r")
	tab.Await("#all", "Matching stacks")
	visit("", apitest.Held)

	// A change arrives by itself, and leaves alone what the reader has folded or ticked.
	script := apitest.Estate()
	tab.Open(s.url + heldPage)
	tab.Click(".change.replace summary")
	tab.Click("#decision input[type=checkbox]")
	script.Status.Stacks[4].Warnings = []string{"Mind the gap."}
	s.svc.Rewrite(script)
	tab.Await("#standing", "Mind the gap.")
	if !tab.Holds(`!document.querySelector(".change.replace").open && document.querySelector("input:checked")`) {
		t.Error("a refresh undid the reader's clicks")
	}

	// A form that a refresh has drawn is this session's.
	script = apitest.Estate()
	script.Status.Stacks[4].Activity = stack.Planning
	s.svc.Rewrite(script)
	tab.Follow("[value=cancel]")
	if calls := s.svc.Calls("Cancel"); len(calls) != 1 {
		t.Errorf("the calls to Cancel are %v", calls)
	}
	tab.Open(s.url + heldPage)

	// Another plan takes the button away, and does not take its place.
	script = apitest.Estate()
	plan := script.Plans[apitest.Held]
	plan.ID, script.Status.Stacks[4].Plan.ID = "new5ca1e", "new5ca1e"
	script.Plans[apitest.Held] = plan
	s.svc.Rewrite(script)
	tab.Await("#decision", "7c1e9a42 has been superseded")
	if look("superseded", heldPage); tab.Holds(`document.querySelector("[value=approve]")`) {
		t.Error("a plan that the reader has not seen can be approved")
	}
	tab.Follow("#decision a")
	tab.Await("#decision", "Approve new5ca1e")
	tab.Click("#pausing summary")
	look("pause", heldPage)

	marked, id := markedUp()
	s.svc.Rewrite(marked)
	visit("markup-", id)

	s.reconfigure(func(cfg *config.Config) { cfg.Tokens = nil })
	tab.Await("h1", "Sign in")
}
