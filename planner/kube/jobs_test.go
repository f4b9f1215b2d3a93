package kube

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

func TestTwentyStacksConvergeThroughARestartAndAKilledJob(t *testing.T) {
	t.Parallel()
	s := newSite(t, "workers = 6")
	adopted, killed := newLatch(t), newLatch(t)
	s.repo.Push(map[string]string{
		"adopted/driftless.hcl": "", "adopted/main.tf": adopted.module(),
		"killed/driftless.hcl": "", "killed/main.tf": killed.module(),
	})
	s.Start()
	adopted.await()
	killed.await()
	rig.Eventually(t, "the log to be streamed", func() bool {
		return strings.Contains(s.Must("logs", "infra/adopted"), "(local-exec): at the latch") &&
			strings.Contains(s.Must("logs", "infra/killed"), "(local-exec): at the latch")
	})

	files := map[string]string{}
	for i := range 18 {
		files[fmt.Sprintf("app%d/driftless.hcl", i)] = fmt.Sprintf("engine = %q", rig.Engines()[i%2])
		files[fmt.Sprintf("app%d/main.tf", i)] = fmt.Sprintf("resource \"terraform_data\" \"n\" { input = %d }\noutput \"n\" { value = terraform_data.n.output }", i)
	}
	s.repo.Push(files)
	s.Must("sync", "--no-wait")
	s.node.Await(0, "infra/app0", "plan")

	s.Kill()
	adopted.open()
	if alone := s.Sync("infra/adopted"); alone.Code != 1 || !strings.Contains(alone.Stderr, "start the daemon") {
		t.Errorf("with no daemon, sync says: %+v", alone)
	}
	s.Start()
	s.node.Await(0, "infra/killed", "apply").Kill()
	s.WaitFor("infra/killed", stack.NeedsApproval, stack.ReasonInterrupted)
	killed.open()
	s.Approve("infra/killed")

	s.WaitFor("infra/adopted", stack.InSync, "")
	for i := range 18 {
		id := stack.ID(fmt.Sprint("infra/app", i))
		s.WaitFor(id, stack.InSync, "")
		if n := s.Outputs(id)["n"]; n != fmt.Sprint(i) {
			t.Errorf("%s has the output %s", id, n)
		}
	}
	if adopted.applies() != 1 || killed.applies() != 2 {
		t.Errorf("the adopted stack was applied %d times, want 1; the killed one %d, want 2", adopted.applies(), killed.applies())
	}
	s.expectTidy()
}

// TestJobs takes its steps on one cluster, for each takes seconds to start.
func TestJobs(t *testing.T) {
	t.Parallel()
	s := newSite(t, "workers = 4")
	s.repo.Push(map[string]string{"README.md": "infra"})
	s.Start()
	aKeyOpensItsOwnRunOnce(t, s)
	anApplyHasItsPlansFilesAndOnlyItsOwnCredentials(t, s)
	cancelInterruptsAnApplyAndSavesItsState(t, s)
	anEvictedApplySavesItsStateAndIsPlannedAgain(t, s)
	aWaitingPlanIsAppliedWithItsProvidersAndArchive(t, s)
	localStateIsRefusedWithTheWayOut(t, s)
}

func aKeyOpensItsOwnRunOnce(t *testing.T, s *site) {
	s.node.Hold(true)
	s.repo.Push(map[string]string{
		"a/driftless.hcl": `credentials = ["prod"]`, "a/main.tf": `output "name" { value = "a" }`,
		"b/driftless.hcl": "", "b/main.tf": `output "name" { value = "b" }`,
	})
	s.Must("sync", "--no-wait")
	a, b := s.node.Await(0, "infra/a", "plan"), s.node.Await(0, "infra/b", "plan")
	s.node.Hold(false)
	if a.Spec.ServiceAccountName != "driftless-runner-prod" || b.Spec.ServiceAccountName != "driftless-runner" {
		t.Errorf("the accounts are %s and %s", a.Spec.ServiceAccountName, b.Spec.ServiceAccountName)
	}
	objects := s.cluster.Kubectl("get", "jobs,pods", "--namespace", runsNamespace, "--output", "json")
	if strings.Contains(objects, "token-of-production") || strings.Contains(objects, a.Env()[keyVariable]) {
		t.Error("a Job or pod shows a secret")
	}

	other := standIn(t, b)
	other.url = a.Env()[urlVariable]
	expectRefusal(t, other, http.StatusUnauthorized)
	own := standIn(t, b)
	o, err := own.fetch(t.Context())
	rig.Check(t, err)
	inputs := rig.ReadFile(t, o.Request.Archive)
	if !strings.Contains(inputs, "b/main.tf") || strings.Contains(inputs, "a/main.tf") || strings.Contains(rig.Encode(t, o), "token-of-production") {
		t.Error("the order does not hold the stack's own inputs and credentials, and no others")
	}
	expectRefusal(t, standIn(t, b), http.StatusGone)
	rig.Check(t, own.report(t.Context(), failed("", stack.ReasonPlan, "given up"), nil))
	s.WaitFor("infra/b", stack.Failed, stack.ReasonPlan)
	expectRefusal(t, own, http.StatusUnauthorized)
	a.Release()
	s.Converge()
}

func anApplyHasItsPlansFilesAndOnlyItsOwnCredentials(t *testing.T, s *site) {
	s.repo.Push(map[string]string{
		"built/driftless.hcl": "credentials = [\"prod\"]\n" + `hook "before_plan" { command = ["sh", "-c", "echo $PROD_TOKEN > ../artifact"] }`,
		"built/main.tf": `resource "terraform_data" "use" {
  provisioner "local-exec" { command = "grep -q ^token-of-prod ../artifact && test -z $DAEMONS_OWN$DRIFTLESS_JOB_KEY && echo said $PROD_TOKEN" }
}`})
	s.Converge("infra/built")
	if log := s.Must("logs", "infra/built"); !strings.Contains(log, "(local-exec): said") || strings.Contains(log, "token-of-production") {
		t.Errorf("the log is not the masked one:\n%s", log)
	}
}

func cancelInterruptsAnApplyAndSavesItsState(t *testing.T, s *site) {
	slow := newLatch(t)
	s.repo.Push(map[string]string{"slow/driftless.hcl": "", "slow/main.tf": slow.module()})
	s.Must("sync", "--no-wait", "infra/slow")
	slow.await()
	s.Must("cancel", "infra/slow")
	if got := s.WaitFor("infra/slow", stack.Failed, stack.ReasonCancelled); got.Resources != 1 {
		t.Errorf("the state holds %d resources", got.Resources)
	}
}

func anEvictedApplySavesItsStateAndIsPlannedAgain(t *testing.T, s *site) {
	slow := newLatch(t)
	s.repo.Push(map[string]string{"evicted/driftless.hcl": "", "evicted/main.tf": slow.module()})
	s.Must("sync", "--no-wait", "infra/evicted")
	slow.await()
	s.cluster.Kubectl("delete", "pod", s.node.Await(0, "infra/evicted", "apply").Metadata.Name, "--namespace", runsNamespace)
	slow.open()
	if got := s.WaitFor("infra/evicted", stack.InSync, ""); got.Resources != 1 || slow.applies() != 2 {
		t.Errorf("the state holds %d resources, after %d applies", got.Resources, slow.applies())
	}
}

func aWaitingPlanIsAppliedWithItsProvidersAndArchive(t *testing.T, s *site) {
	s.repo.Push(map[string]string{"zip/driftless.hcl": `apply = "manual"`, "zip/code/main.py": "pass", "zip/main.tf": `
data "archive_file" "code" {
  type        = "zip"
  source_dir  = "code"
  output_path = "../build/code.zip"
}
resource "terraform_data" "upload" {
  provisioner "local-exec" { command = "test -s ${data.archive_file.code.output_path}" }
}`})
	s.Sync("infra/zip")
	s.Expect("infra/zip", stack.NeedsApproval, stack.ReasonManual)
	s.Approve("infra/zip")
	if snapshots := s.Snapshots("infra/zip"); len(snapshots) == 0 || snapshots[0].Resources != 1 {
		t.Errorf("the snapshots are %+v", snapshots)
	}
}

func localStateIsRefusedWithTheWayOut(t *testing.T, s *site) {
	s.repo.Push(map[string]string{"local/driftless.hcl": "", "local/main.tf": "terraform {\n  backend \"local\" {}\n}"})
	s.Sync("infra/local")
	if got := s.Expect("infra/local", stack.Failed, stack.ReasonInit); !strings.Contains(got.Message, "default_backend") {
		t.Errorf("the message is %q", got.Message)
	}
}

// standIn returns the uplink that a held pod would have.
func standIn(t testing.TB, pod *rig.Pod) *uplink {
	env := pod.Env()
	u, err := newUplink(t.TempDir(), func(name string) string { return env[name] })
	rig.Check(t, err)
	return u
}

func expectRefusal(t *testing.T, u *uplink, code int) {
	t.Helper()
	_, err := u.fetch(t.Context())
	if refused, ok := errors.AsType[*refusal](err); !ok || refused.code != code {
		t.Errorf("got %v, want HTTP %d", err, code)
	}
}
