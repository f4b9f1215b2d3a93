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

func TestAliasesAndConcurrentRunsSeeTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	a, cluster := accelerator.New(t.TempDir()), echoCluster(t)
	// The engines' runs are the concurrent ones, and share the accelerator and its cache.
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		env := map[string]string{"KUBE_HOST": cluster, "KUBE_INSECURE": "true", "KUBE_TOKEN": "first"}
		m := newModule(t, engine, mainTF(twoTokens), env)
		m.Secret = []string{"KUBE_TOKEN"}
		m.samePlan(a).expect(t, `"after":"first of-the-alias"`)

		fronts := map[string]*accelerator.Front{}
		for _, token := range []string{"second", "third"} {
			m.Env = withToken(m.Env, token)
			fronts[token] = m.start(a)
		}
		for token, front := range fronts {
			if !strings.Contains(front.Reattach(), `"ProtocolVersion":6`) {
				t.Errorf("not protocol 6: %s", front.Reattach())
			}
			m.plan(front).expect(t, fmt.Sprintf(`"after":"%s of-the-alias"`, token))
		}
	})
}

func withToken(env map[string]string, token string) map[string]string {
	env = maps.Clone(env)
	env["KUBE_TOKEN"] = token
	return env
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
`

func TestAWSDriftAcrossRegionsAndAccounts(t *testing.T) {
	t.Parallel()
	a := accelerator.New(t.TempDir())
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		aws := rig.Moto(t)
		m := newModule(t, engine, mainTF(twoRegions), aws.Env())
		m.Secret = []string{"AWS_ENDPOINT_URL"}
		m.accelerated(a)
		m.stock("apply", m.planFile())
		aws.PutParameter("/near", "wrong")
		m.samePlan(a).expect(t, `"resource_drift"`, `["update"]`,
			"arn:aws:ssm:us-east-1:123456789012:parameter/near", "arn:aws:ssm:ap-south-1:222222222222:parameter/far")
	})
}
