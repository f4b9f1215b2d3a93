package web_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/daemon/config"
	"driftless/internal/rig"
	"driftless/internal/stack"
)

// Who may act on infra/prod/db, by the least role that a use needs.
const (
	admins    = "admin admin-prod"
	approvers = admins + " approver approver-prod"
	viewers   = approvers + " viewer viewer-prod"
	everyone  = viewers + " viewer-staging approver-staging admin-staging"
)

func TestEveryRouteAgainstEveryRoleAndScope(t *testing.T) {
	allowed := map[string]string{
		"Watch": everyone, "Status": viewers, "Plan": viewers, "Runs": viewers, "Logs": viewers, "Outputs": viewers,
		"Snapshots": viewers, "ShowSnapshot": viewers, "DiffSnapshots": viewers,
		"Sync": approvers, "Approve": approvers, "Reject": approvers, "Cancel": approvers, "Pause": approvers,
		"Resume": approvers, "Preview": approvers, "TakeSnapshots": approvers,
		"Outputs sensitive": admins, "Upgrade": admins, "Destroy": admins, "Forget": admins, "Unprotect": admins,
		"AcceptState": admins, "Unlock": admins, "VerifySnapshots": admins, "Restore": admins, "Restore file": admins,
		"Restore all": "admin", "Exec": "",
	}
	s := newSite(t, apitest.Estate())
	for _, use := range apitest.Uses() {
		who, listed := allowed[use.Name]
		if !listed {
			t.Fatalf("say who may use %s", use.Name)
		}
		for _, name := range append(strings.Fields(everyone), "", "unknown") {
			token, want := secretOf(name), api.CodeForbidden
			if name == "" {
				token = ""
			}
			if name == "" || name == "unknown" {
				want = api.CodeUnauthorized
			}
			before := len(s.svc.Calls(use.Method()))
			_, err := use.Call(t.Context(), s.client(token), apitest.Held)
			calls := s.svc.Calls(use.Method())[before:]
			if !slices.Contains(strings.Fields(who), name) {
				if err == nil || api.AsError(err).Code != want || len(calls) > 0 {
					t.Errorf("%s by %q: want %s and no call; got %v and %v", use.Name, name, want, err, calls)
				}
			} else if err != nil || len(calls) == 0 || calls[0].Actor != name {
				t.Errorf("%s by %q: want a call in that name; got %v and %v", use.Name, name, err, calls)
			}
		}
	}
}

func TestNoDescribedRouteAnswersAStranger(t *testing.T) {
	description, err := api.OpenAPI()
	rig.Check(t, err)
	var document struct{ Paths map[string]map[string]any }
	rig.Check(t, json.Unmarshal(description, &document))
	document.Paths[api.Prefix+"openapi.json"] = map[string]any{"get": nil}
	stranger := newSite(t, apitest.Estate()).stranger()
	for path, operations := range document.Paths {
		for method := range operations {
			stranger.send(strings.ToUpper(method), path, "{}").expect(t, http.StatusUnauthorized)
		}
	}
}

func TestEveryPageAndButtonAgainstEveryRoleAndScope(t *testing.T) {
	const snapshots = "/snapshots/" + string(apitest.Held)
	s := newSite(t, apitest.Estate())
	visitors := map[string]*visitor{"": s.stranger()}
	for _, name := range strings.Fields(everyone) {
		visitors[name] = s.signedIn(name)
	}
	for _, c := range []struct{ path, do, method, who string }{
		{"/", "", "", everyone}, {"/graph", "", "", everyone}, {"/sources", "", "", everyone},
		{heldPage, "", "", viewers}, {snapshots, "", "", viewers},
		{heldPage, "approve", "Approve", approvers}, {heldPage, "approve-as-new", "Approve", approvers},
		{heldPage, "reject", "Reject", approvers}, {heldPage, "sync", "Sync", approvers}, {heldPage, "cancel", "Cancel", approvers},
		{heldPage, "pause", "Pause", approvers}, {heldPage, "resume", "Resume", approvers},
		{snapshots, "take", "TakeSnapshots", approvers},
		{"/", "sync", "Sync", approvers + " approver-staging admin-staging"},
	} {
		for name, v := range visitors {
			status, calls := http.StatusForbidden, 0
			if name == "" {
				status = http.StatusUnauthorized
			} else if slices.Contains(strings.Fields(c.who), name) {
				status, calls = http.StatusOK, min(len(c.method), 1)
			}
			before, got := len(s.svc.Calls(c.method)), v.get(c.path)
			if c.do != "" {
				got = v.post(c.path, url.Values{"do": {c.do}, "plan": {"7c1e9a42"}})
			}
			if made := s.svc.Calls(c.method)[before:]; got.status != status || len(made) != calls || (calls > 0 && made[0].Actor != name) {
				t.Errorf("%s %s by %q: got %d and %v", c.do, c.path, name, got.status, made)
			}
			if name == "" || strings.HasSuffix(name, "-staging") {
				got.expect(t, status, "!infra/prod/network", "!aws_db_instance", "!edge")
			}
		}
	}
}

func TestButtonsAndSensitiveValuesFollowTheRole(t *testing.T) {
	s := newSite(t, apitest.Estate())
	s.signedIn("viewer").get(heldPage+"?sensitive").expect(t, http.StatusOK, `!name="do"`, "needs the approver role", "!canary")
	s.signedIn("approver").get(heldPage+"?sensitive").expect(t, http.StatusOK, "Approve 7c1e9a42", "!Show sensitive", "!canary")
	admin := s.signedIn("admin-prod")
	admin.get(heldPage).expect(t, http.StatusOK, "Show sensitive", "!canary", "9223372036854775808")
	admin.get(heldPage+"?sensitive").expect(t, http.StatusOK, "canary-password")
}

func TestNoAnswerNamesADependencyOutOfScope(t *testing.T) {
	const hidden = "infra/staging/hidden"
	script := apitest.Estate()
	for i := range script.Status.Stacks {
		script.Status.Stacks[i].Dependencies = []stack.ID{hidden}
	}
	client := newSite(t, script).client(secretOf("admin-prod"))
	for _, use := range apitest.Uses() {
		answer, _ := use.Call(t.Context(), client, apitest.Held)
		if encoded, _ := json.Marshal(answer); strings.Contains(string(encoded), hidden) {
			t.Errorf("%s answered %s", use.Name, encoded)
		}
	}
}

func TestAScopeNarrowsGlobsAndNeverWidensThem(t *testing.T) {
	script := apitest.Estate()
	script.Status.ConfigError, script.Status.Backups.Error = "infra/prod/db", "infra/prod/db"
	script.Status.Stacks = append(script.Status.Stacks, api.Stack{ID: "infra/staging/{a,../prod/*}"}, api.Stack{ID: "infra/*"})
	s := newSite(t, script)
	client := s.client(secretOf("approver-staging"))
	staging := []stack.ID{apitest.Settled, "infra/staging/network", "infra/staging/{a,../prod/*}"}
	for _, patterns := range [][]string{nil, {"**"}, {"infra/*/*", "infra/staging/**"}} {
		paused, err := client.Pause(t.Context(), api.PauseRequest{Stacks: patterns})
		rig.Check(t, err)
		var ids []stack.ID
		for _, st := range paused {
			ids = append(ids, st.ID)
		}
		if !reflect.DeepEqual(ids, staging) {
			t.Errorf("%q paused %q", patterns, ids)
		}
	}
	// Nothing left to pass on must not be passed on as "every stack".
	if _, err := client.Cancel(t.Context(), []string{"infra/prod/*"}); err == nil || len(s.svc.Calls("Cancel")) > 0 {
		t.Errorf("a glob outside the scope gave %v", err)
	}
	status, err := client.Status(t.Context(), nil)
	rig.Check(t, err)
	if seen := rig.Encode(t, status); strings.Contains(seen, "infra/prod") || strings.Contains(seen, "edge") || len(status.Sources) != 1 {
		t.Errorf("the status shows too much or too little: %s", seen)
	}
}

func TestEventsKeepToTheScopeAndEndWithTheToken(t *testing.T) {
	script := apitest.Estate()
	s := newSite(t, script)
	var seen []stack.ID
	err := s.client(secretOf("viewer-staging")).Watch(t.Context(), func(event api.Event) error {
		if event.Kind == api.EventReady {
			s.svc.Rewrite(script)
		} else if seen = append(seen, append(event.Stack.Dependencies, event.Stack.ID)...); event.Stack.ID == "infra/staging/network" {
			s.reconfigure(func(cfg *config.Config) { cfg.Tokens = nil })
		}
		return nil
	})
	if want := []stack.ID{"infra/staging/network", apitest.Settled, "infra/staging/network"}; !slices.Equal(seen, want) || err == nil {
		t.Errorf("saw %q, and ended with %v", seen, err)
	}
}
