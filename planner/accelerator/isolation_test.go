package accelerator_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// echoCluster answers every request with a ConfigMap that holds the caller's token.
func echoCluster(t *testing.T) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "me", "namespace": "default"}, "data": {"token": %q}}`,
			strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const twoTokens = `
provider "kubernetes" {}
provider "kubernetes" {
  alias = "other"
  token = "of-the-alias"
}
data "kubernetes_config_map_v1" "mine" {
  metadata { name = "me" }
}
data "kubernetes_config_map_v1" "other" {
  provider = kubernetes.other
  metadata { name = "me" }
}
output "seen" { value = "${data.kubernetes_config_map_v1.mine.data.token} ${data.kubernetes_config_map_v1.other.data.token}" }
`

// sideBySide plans at the same time with each value of a variable, and expects each plan to print its own.
func (m *module) sideBySide(a *accelerator.Accelerator, variable, format string, values ...string) {
	plans := map[string]*rig.Process{}
	for _, value := range values {
		m.Env = maps.Clone(m.Env)
		m.Env[variable] = value
		plans[value] = rig.Background(m.t, m.command(m.start(a), "plan", "-lock=false"))
	}
	for value, plan := range plans {
		if want := fmt.Sprintf(format, value); plan.Wait() != 0 || !strings.Contains(plan.Log(), want) {
			m.t.Errorf("the plan with %s=%s lacks %s", variable, value, want)
		}
	}
}

func TestAliasesAndConcurrentRunsSeeTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	a, cluster := accelerator.New(t.TempDir()), echoCluster(t)
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		env := map[string]string{"KUBE_HOST": cluster, "KUBE_INSECURE": "true", "KUBE_TOKEN": "first"}
		m := newModule(t, engine, mainTF(twoTokens), env)
		m.Secret = []string{"KUBE_TOKEN"}
		m.samePlan(a).expect(t, `"after":"first of-the-alias"`)
		m.sideBySide(a, "KUBE_TOKEN", `"%s of-the-alias"`, "second", "third")
		if reattach := m.start(a).Reattach(); !strings.Contains(reattach, `"ProtocolVersion":6`) {
			t.Errorf("not protocol 6: %s", reattach)
		}
	})
}

const twoRegions = `
provider "aws" {}
provider "aws" {
  alias  = "far"
  region = "ap-south-1"
  assume_role { role_arn = "arn:aws:iam::222222222222:role/far" }
}
resource "aws_ssm_parameter" "near" {
  name  = "/near"
  type  = "String"
  value = "right"
}
resource "aws_ssm_parameter" "far" {
  provider = aws.far
  name     = "/far"
  type     = "String"
  value    = "right"
}
data "aws_region" "near" {}
output "region" { value = data.aws_region.near.region }
`

func TestAWSDriftAcrossRegionsAndAccounts(t *testing.T) {
	t.Parallel()
	a := accelerator.New(t.TempDir())
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		aws := rig.Moto(t)
		m := newModule(t, engine, mainTF(twoRegions), aws.Env())
		m.Secret = []string{"AWS_ENDPOINT_URL", "AWS_REGION"} // One cached schema serves them all.
		m.accelerated(a)
		m.stock("apply", m.planFile())
		aws.PutParameter("/near", "wrong")
		m.samePlan(a).expect(t, `"resource_drift"`, `["update"]`,
			"arn:aws:ssm:us-east-1:123456789012:parameter/near", "arn:aws:ssm:ap-south-1:222222222222:parameter/far")
		m.sideBySide(a, "AWS_REGION", `-> "%s"`, "eu-west-1", "eu-north-1")
	})
}
