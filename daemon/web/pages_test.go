package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"driftless/daemon/api"
	"driftless/daemon/api/apitest"
	"driftless/internal/stack"
)

func inOrder(t *testing.T, body string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		_, rest, found := strings.Cut(body, text)
		if !found {
			t.Fatalf("%q is missing, or out of order", text)
		}
		body = rest
	}
}

func TestTheOverviewLeadsWithWhatNeedsAPerson(t *testing.T) {
	v := newSite(t, apitest.Estate()).signedIn("viewer")
	inOrder(t, v.get("/").body, "<title>(3)", "Needs a person", "infra/staging/network", "infra/prod/db", "edge/cdn", "All stacks", "edge/dns")
	v.get("/?q=PROD+in_sync").expect(t, http.StatusOK, "infra/prod/cache", "!infra/prod/app", "!edge/dns")
	v.get("/?q=*/*/app").expect(t, http.StatusOK, "infra/prod/app", "infra/staging/app", "!infra/prod/cache")
	v.get("/?source=edge&status=in_sync").expect(t, http.StatusOK, "edge/dns", "!edge/cdn", "!infra/prod/cache", `href="/?source=edge&amp;status=drifted"`)
	v.get("/?q=nothing").expect(t, http.StatusOK, "No stack matches")
}

func TestALargeOverviewComesInPartUntilAllIsAskedFor(t *testing.T) {
	v := newSite(t, largeEstate()).signedIn("viewer")
	v.get("/").expect(t, http.StatusOK, "Show 800 more", "!team-999")
	v.get("/graph").expect(t, http.StatusOK, "more are on the overview")
	v.get("/?all=1").expect(t, http.StatusOK, "team-999", "!Show 800")
}

func TestARefreshKeepsToTheRightsAndNamesNobody(t *testing.T) {
	const refresh = "Driftless-Refresh: 1"
	s := newSite(t, apitest.Estate())
	v := s.signedIn("approver-prod")
	v.get(heldPage, refresh).expect(t, http.StatusOK, "Approve 7c1e9a42", "!"+v.csrf, "!approver-prod")
	s.signedIn("viewer-staging").get(heldPage, refresh).expect(t, http.StatusForbidden, "!viewer-staging", "!7c1e9a42")
}

func TestPagesDoNotMislead(t *testing.T) {
	script := apitest.Estate()
	script.Status.Stacks[4].Reason = stack.ReasonMoved
	script.Status.Stacks[0].Condition = stack.Condition{Status: stack.Waiting, Reason: stack.ReasonBackups}
	v := newSite(t, script).signedIn("viewer")
	inOrder(t, v.get(heldPage).body, "does not apply this plan", `id="plan"`)
	inOrder(t, v.get("/").body, "Needs a person", "waiting: backups", "All stacks")
}

func TestTheHealthPageShowsAFailingForge(t *testing.T) {
	script := apitest.Estate()
	script.Status.Sources[0].ForgeError = "the token was refused"
	newSite(t, script).signedIn("viewer").get("/sources").expect(t, http.StatusOK, "cannot report to its forge", "the token was refused")
}

func TestAPlanLeadsWithWhatItDestroys(t *testing.T) {
	inOrder(t, newSite(t, apitest.Estate()).signedIn("approver").get(heldPage).body, `id="plan"`,
		"module.replicas", "aws_db_instance.orders", "forces replacement", "aws_security_group.db", "aws_kms_key.orders", "moved from",
		"Changed outside of git", "destroy 2 resources", "History", "by oncall")
}

func TestButtonsPassOnWhatThePageShowed(t *testing.T) {
	script := apitest.Estate()
	s := newSite(t, script)
	v := s.signedIn("approver")
	v.post(heldPage, url.Values{"do": {"approve"}, "plan": {"0ld"}})
	v.post(heldPage, url.Values{"do": {"reject"}, "plan": {"0ld"}})
	v.post(heldPage, url.Values{"do": {"pause"}, "for": {"8h"}, "reason": {"load test"}})
	for method, want := range map[string]any{
		"Approve": api.ApproveRequest{Stack: apitest.Held, Plan: "0ld", NoWait: true},
		"Reject":  api.RejectRequest{Stack: apitest.Held, Plan: "0ld"},
		"Pause":   api.PauseRequest{Stacks: []string{string(apitest.Held)}, For: 8 * time.Hour, Reason: "load test"},
	} {
		if got := s.svc.Calls(method)[0].Args[0]; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, not %+v", got, want)
		}
	}
	v.post(heldPage, url.Values{"do": {"pause"}, "for": {"-1h"}}).expect(t, http.StatusBadRequest)
	v.post(heldPage, url.Values{"do": {"destroy"}}).expect(t, http.StatusBadRequest)

	script.Errors = map[string]error{"Approve": api.Errorf(api.CodeConflict, "that plan is gone"), "Outputs": errors.New("disk")}
	s.svc.Rewrite(script)
	v.post(heldPage, url.Values{"do": {"approve"}}).expect(t, http.StatusConflict, "that plan is gone", "The outputs cannot be read: disk", "aws_db_instance")
	v.get("/stacks/infra/nothing").expect(t, http.StatusNotFound, "no stack is called")
}

const markup = `<img src=x onerror="window.broken=1">'"</textarea></title><script>window.broken=1</script>`

// markedUp is the estate with markup in every text, and with a stack of that name.
func markedUp() (apitest.Script, stack.ID) {
	script := apitest.Estate()
	script.Status.ConfigError = "config.hcl:3: "
	plan := script.Plans[apitest.Held]
	for _, part := range []any{&script.Status, &plan, &script.Runs, &script.Snapshots, &script.Changes} {
		overwrite(reflect.ValueOf(part))
	}
	id := script.Status.Stacks[4].ID
	script.Plans[id], script.Log = plan, markup
	script.Outputs = stack.Values{markup: {JSON: fmt.Appendf(nil, "%q", markup)}}
	return script, id
}

func overwrite(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// The other named types are the daemon's own constants and digests.
		if v.CanSet() && slices.Contains([]string{"string", "ID", "Address", "Location"}, v.Type().Name()) && !strings.HasSuffix(v.String(), " 100%?#") {
			v.SetString(v.String() + markup + " 100%?#")
		}
	case reflect.Pointer:
		overwrite(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			overwrite(v.Index(i))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			overwrite(field)
		}
	}
}

func pagesOf(id stack.ID) []string {
	escaped := (&url.URL{Path: "/" + string(id)}).EscapedPath()
	return []string{"/", "/stacks" + escaped, "/snapshots" + escaped, "/graph", "/sources"}
}

func TestMarkupStaysText(t *testing.T) {
	script, id := markedUp()
	v := newSite(t, script).signedIn("admin")
	for _, path := range append(pagesOf(id), "/?"+url.Values{"q": {markup}, "status": {markup}, "source": {markup}}.Encode()) {
		got := v.get(path)
		got.expect(t, http.StatusOK, "&lt;img src=x", "!<img src=x", "!<script>", "!</textarea>", `!onerror="`)
		if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	v.get("/stacks/"+url.PathEscape(markup)).expect(t, http.StatusNotFound, "&lt;img src=x", "!<img src=x")
}

// largeEstate has 1,000 stacks, of which infra/prod/db has a plan of 2,000 resources.
func largeEstate() apitest.Script {
	script := apitest.Estate()
	models := script.Status.Stacks
	for i := len(models); i < 1000; i++ {
		st := models[i%len(models)]
		st.ID = stack.ID(fmt.Sprintf("infra/team-%03d/app", i))
		script.Status.Stacks = append(script.Status.Stacks, st)
	}
	plan := script.Plans[apitest.Held]
	plan.Changes = nil
	for i := range 2000 {
		change := stack.Change{Address: stack.Address(fmt.Sprintf(`aws_route53_record.all["host-%d"]`, i)), Action: stack.Update}
		for j := range 10 {
			change.Attributes = append(change.Attributes, stack.AttributeDiff{Path: fmt.Sprintf("records[%d]", j), Before: `"10.0.0.1"`, After: `"10.0.0.2"`})
		}
		plan.Changes = append(plan.Changes, change)
	}
	script.Plans[apitest.Held] = plan
	return script
}

func BenchmarkPages(b *testing.B) {
	s := newSite(b, largeEstate())
	for _, c := range []struct{ name, path, token string }{
		{"Overview1000Stacks", "/", "admin"},
		{"Overview1000StacksEveryRow", "/?all=1", "admin"},
		{"Graph1000Stacks", "/graph", "admin"},
		{"Plan2000Resources", heldPage, "admin"},
		{"Plan2000ResourcesScoped", heldPage, "admin-prod"},
	} {
		b.Run(c.name, func(b *testing.B) {
			v := s.signedIn(c.token)
			for b.Loop() {
				v.get(c.path).expect(b, http.StatusOK)
			}
		})
	}
}
