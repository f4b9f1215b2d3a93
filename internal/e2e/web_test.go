package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/rig/browser"
	"driftless/internal/stack"
)

// The name of a directory, the subject of a commit and an attribute all carry this.
const pageMarkup = `<img src=x onerror=window.broken=1>`

func TestAPlanIsWatchedReadAndApprovedInABrowser(t *testing.T) {
	t.Parallel()
	const (
		token, canary = "the-token-of-oncall", "canary-in-a-secret"
		dir           = "shop " + pageMarkup
		id            = stack.ID("infra/" + dir)
	)
	repo := rig.NewRepo(t)
	push := func(size string) {
		repo.Write(map[string]string{
			dir + "/driftless.hcl": "apply = \"manual\"\ncredentials = [\"shop\"]\nvariables = { password = secret.password }\n",
			dir + "/main.tf": fmt.Sprintf(`variable "password" {}
resource "terraform_data" "server" { input = %q }
resource "terraform_data" "login" { input = var.password }
output "size" { value = terraform_data.server.input }
`, size+pageMarkup),
		})
		repo.Commit("Make it " + size + pageMarkup)
	}
	repo.Push(map[string]string{"README": ""})
	d := rig.Infra{Repo: repo, Source: "poll = \"1s\"\ncredentials = [\"shop\"]", Config: fmt.Sprintf(`
credentials "shop" { secrets = { password = %q } }
token "oncall" {
  value = %q
  role  = "approver"
}`, canary, token)}.Start(t)

	tab := browser.New(t)
	harmless := func() {
		t.Helper()
		if tab.Holds(`window.broken || document.querySelector("main img") || document.body.innerHTML.includes("` + canary + `")`) {
			t.Errorf("markup came alive, or a secret shows:\n%s", tab.Text("body"))
		}
	}
	tab.Open(d.URL)
	tab.AwaitFocus("#token")
	tab.Type(token + "\r")
	tab.Await("#connection", "live")
	tab.Await("#all", "No stacks yet")

	push("small")
	tab.Await("#urgent", "needs approval")
	harmless()
	first := d.WaitUntil(id, "hold a plan", func(st rig.Stack) bool { return st.Plan != nil }).Plan.ID
	tab.Follow("#urgent h3 a")
	tab.Await("#plan", "small"+pageMarkup)
	tab.Await("#decision", "Approve "+string(first))
	harmless()

	push("large")
	tab.Await("#decision", string(first)+" has been superseded")
	if tab.Holds(`document.querySelector("[value=approve]")`) {
		t.Error("the page still offers an approval")
	}
	// Nor can a page that has heard nothing approve the old plan.
	page := d.URL + "/stacks/infra/" + strings.NewReplacer(" ", "%20", "<", "%3C", ">", "%3E").Replace(dir)
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
	if got := rig.Request(t, http.MethodPost, page, header, "do=approve&plan="+string(first)); got.Code != http.StatusConflict {
		t.Errorf("approving the old plan gave %d", got.Code)
	}

	tab.Follow("#decision a")
	tab.Await("#decision", "Approve ")
	tab.Await("#plan", "large"+pageMarkup)
	tab.Follow("[value=approve]")
	tab.Await("#standing", "in sync")
	tab.Await("#outputs", "large"+pageMarkup)
	tab.Await("#history", "approve by oncall")
	tab.Await("#history", "Make it large"+pageMarkup)
	tab.Await("#log", "terraform_data.server")
	harmless()
	applies := 0
	for _, run := range d.Runs(id) {
		if run.Applied {
			applies++
		}
	}
	if applies != 1 {
		t.Errorf("%d runs applied, not one", applies)
	}

	tab.Follow(`#facts a[href^="/snapshots/"]`)
	tab.Await("main", "after apply")
	harmless()
}
