package accelerator_test

import (
	"maps"
	"path/filepath"
	"testing"

	"driftless/internal/rig"
	"driftless/internal/stack"
	"driftless/planner/accelerator"
)

// The time provider keeps all in the state, and local reads a relative path.
const base = `
resource "local_file" "note" {
  filename = "note.txt"
  content  = "hello"
}
resource "time_static" "born" { rfc3339 = "2020-01-01T00:00:00Z" }
`

const requireTime = `
terraform {
  required_providers {
    time = { source = "hashicorp/time" }
  }
}
`

func TestPlansEqualTheStockEngines(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		a := accelerator.New(t.TempDir())
		m := newModule(t, engine, mainTF(base), nil)
		for _, step := range []struct {
			name   string
			files  map[string]string
			state  []string
			expect []string
			apply  bool
		}{
			{name: "creation, with an empty cache", expect: []string{`["create"]`}, apply: true},
			{name: "no change", expect: []string{`["no-op"]`}},
			{name: "drift", files: map[string]string{"note.txt": "edited"}, expect: []string{`"resource_drift"`}, apply: true},
			{name: "import, moved, a function and a check", files: mainTF(requireTime + `
				resource "local_file" "renamed" {
				  filename = "note.txt"
				  content  = "hello"
				}
				moved {
				  from = local_file.note
				  to   = local_file.renamed
				}
				resource "time_static" "born" { rfc3339 = "2020-01-01T00:00:00Z" }
				resource "time_static" "found" {}
				import {
				  to = time_static.found
				  id = "2021-02-03T00:00:00Z"
				}
				output "year" { value = provider::time::rfc3339_parse("1999-01-01T00:00:00Z").year }
				check "note" {
				  data "local_file" "read" { filename = "note.txt" }
				  assert {
				    condition     = data.local_file.read.content == "other"
				    error_message = "not the other"
				  }
				}`),
				expect: []string{`"previous_address":"local_file.note"`, `"importing"`, `"after":1999`, `not the other`}, apply: true},
			{name: "types only in the state", files: mainTF(`output "none" { value = 1 }`),
				state: []string{"local_file", "time_static"}, expect: []string{`["delete"]`}, apply: true},
		} {
			t.Log(step.name)
			m.write(step.files)
			m.StateTypes = step.state
			m.samePlan(a).expect(t, step.expect...)
			if step.apply {
				m.stock("apply", m.planFile())
			}
		}
		if rig.Exists(filepath.Join(m.ModuleDir, "note.txt")) {
			t.Error("the last plan was not applied")
		}
	})
}

// template knows nothing of get_provider_schema_optional, nor of identity schemas.
var oldProviderInModules = map[string]string{
	"main.tf":               `module "outer" { source = "./outer" }`,
	"outer/main.tf":         `module "inner" { source = "./inner" }`,
	"outer/inner/old.tf":    `data "template_file" "sum" { template = "$${40 + 2}" }`,
	"outer/inner/a.tf.json": `{"resource": {"random_id": {"id": {"byte_length": 2, "prefix": "${data.template_file.sum.rendered}"}}}}`,
}

func TestOldProvidersNestedModulesAndEphemeralResources(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		files := maps.Clone(oldProviderInModules)
		files["secret.tf"] = `
			ephemeral "random_password" "once" {
			  length = 12
			  lifecycle {
			    postcondition {
			      condition     = length(self.result) == 12
			      error_message = "not opened"
			    }
			  }
			}`
		a, m := accelerator.New(t.TempDir()), newModule(t, engine, files, nil)
		m.accelerated(a)
		m.samePlan(a).expect(t, `"prefix":"42"`)
		m.stock("apply", m.planFile())
	})
}

func TestTheOldestEnginesPlanTheSame(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		m := unprepared(t, filepath.Join(rig.OldestEngineDir(t), string(engine)), oldProviderInModules, nil).init()
		m.samePlan(accelerator.New(t.TempDir())).expect(t, `"prefix":"42"`)
		m.stock("apply", m.planFile())
	})
}

// An engine that is given a wrong key starts the provider itself, and every comparison still holds.
func TestTheEngineUsesTheFront(t *testing.T) {
	t.Parallel()
	rig.EachEngine(t, func(t *testing.T, engine stack.Engine) {
		m := newModule(t, engine, mainTF(`resource "random_id" "a" { byte_length = 2 }`), nil)
		front := m.start(accelerator.New(t.TempDir()))
		schema := rig.Decode[struct {
			Providers map[string]struct {
				Resources map[string]any `json:"resource_schemas"`
			} `json:"provider_schemas"`
		}](t, rig.Must(t, m.command(front, "providers", "schema", "-json")))
		for address, provider := range schema.Providers {
			if len(provider.Resources) != 1 || provider.Resources["random_id"] == nil {
				t.Errorf("%s has %d resource types, want random_id alone", address, len(provider.Resources))
			}
		}
		if len(schema.Providers) != 1 {
			t.Errorf("%d providers, want 1", len(schema.Providers))
		}
	})
}
