package deploy

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/metrics"
)

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	rig.Must(t, exec.Command(rig.Tool(t, "promtool"), "test", "rules", "monitoring/alerts_test.yaml"))

	tests := rig.ReadFile(t, "monitoring/alerts_test.yaml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rig.ReadFile(t, "monitoring/alerts.yaml"), -1) {
		if !strings.Contains(tests, "alertname: "+alert[1]+"\n") {
			t.Errorf("no test makes %s fire", alert[1])
		}
	}
}

func TestAlertsSelectRealSeries(t *testing.T) {
	t.Parallel()
	selector := regexp.MustCompile(`driftless_\w+(\{[^}]*\})?`)
	expectData(t, selector.FindAllString(rig.ReadFile(t, "monitoring/alerts.yaml"), -1))
}

func TestEveryDashboardQueryHasData(t *testing.T) {
	t.Parallel()
	type target struct{ Expr, LegendFormat string }
	dashboard := rig.Decode[struct{ Panels []struct{ Targets []target } }](t, rig.ReadFile(t, "monitoring/dashboard.json"))
	variables := strings.NewReplacer("$job", ".*", "$__rate_interval", "5m")
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			query := variables.Replace(target.Expr)
			queries = append(queries, query)
			// Grouping by a label that does not exist is no error, so ask for series that have it.
			for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				queries = append(queries, fmt.Sprintf("(%s) unless on (%s) vector(1)", query, label[1]))
			}
		}
	}
	expectData(t, queries)
}

func TestManualListsEveryMetric(t *testing.T) {
	t.Parallel()
	page := rig.ReadFile(t, "../docs/monitoring.md")
	for _, family := range regexp.MustCompile(`# TYPE driftless_(\w+)`).FindAllStringSubmatch(scrape(), -1) {
		if !strings.Contains(page, "`"+family[1]+"`") {
			t.Errorf("docs/monitoring.md leaves out %s", family[1])
		}
	}
}

// expectData has Prometheus evaluate each query over a real scrape, whose values grow for ten minutes.
func expectData(t *testing.T, queries []string) {
	t.Helper()
	if len(queries) == 0 {
		t.Fatal("found no queries")
	}
	var test strings.Builder
	test.WriteString("tests:\n- interval: 1m\n  input_series:\n")
	for _, sample := range regexp.MustCompile(`(?m)^([a-z].*) (\S+)$`).FindAllStringSubmatch(scrape(), -1) {
		fmt.Fprintf(&test, "  - {series: %q, values: %s+%[2]sx10}\n", sample[1], sample[2])
	}
	test.WriteString("  promql_expr_test:\n")
	for _, query := range queries {
		fmt.Fprintf(&test, "  - {expr: %q, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}\n", "count("+query+") > bool 0")
	}
	dir := t.TempDir()
	rig.WriteFiles(t, dir, map[string]string{"test.yaml": test.String()})
	rig.Must(t, exec.Command(rig.Tool(t, "promtool"), "test", "rules", filepath.Join(dir, "test.yaml")))
}

// scrape is what a daemon exposes once everything has happened to it.
func scrape() string {
	now := time.Now()
	m := metrics.New(func() []metrics.Stack {
		return []metrics.Stack{
			{ID: "infra/db", Status: stack.Blocked, Reason: stack.ReasonStateLost, Since: now, Checked: now, LocalSnapshot: now},
			{ID: "infra/net", Status: stack.Failed, Reason: stack.ReasonPlan},
		}
	})
	m.Run(stack.Run{Trigger: stack.TriggerDrift, Result: stack.ResultApplied, Applied: true, Drift: 1})
	m.Phase(metrics.PhasePlan, time.Second)
	m.Dequeued(stack.TriggerPush, time.Second)
	m.Fallback("provider")
	m.Fetch("infra", time.Second, nil)
	m.Snapshot(stack.CauseSchedule, true, nil)
	m.Reload(nil)
	m.Notification("slack", errors.New("refused"))
	m.CountWebhooks(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/hooks/infra", nil))

	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}
